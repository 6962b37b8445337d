"""Writes a file and maps it back."""

import mmap
import tempfile


def step(ctx):
    with tempfile.TemporaryFile() as file:
        file.write(b"x" * 9000)
        file.flush()
        with mmap.mmap(file.fileno(), 0) as view:
            ctx.output("tail", view[-4:])
