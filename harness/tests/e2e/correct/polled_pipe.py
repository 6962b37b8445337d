"""Polls a pipe of its own."""

import os
import select


def step(ctx):
    reading, writing = os.pipe()
    with open(reading, "rb", buffering=0) as source, open(writing, "wb", buffering=0) as sink:
        sink.write(b"ready")
        poller = select.poll()
        poller.register(source)
        poller.poll()
        ctx.output("read", source.read(5))
