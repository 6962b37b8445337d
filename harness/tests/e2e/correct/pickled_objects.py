"""Pickles a buffer out of band."""

import pickle


def step(ctx):
    buffers = []
    data = pickle.dumps(pickle.PickleBuffer(bytearray(b"ab" * 500)), 5, buffer_callback=buffers.append)
    ctx.output("bytes", bytes(pickle.loads(data, buffers=buffers)))
