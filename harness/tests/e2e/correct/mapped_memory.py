"""Maps, fills and unmaps anonymous memory."""

import mmap

PARAMS = [{"pages": 1}, {"pages": 64}]


def step(ctx):
    with mmap.mmap(-1, ctx.params["pages"] * mmap.PAGESIZE) as memory:
        memory[-4:] = b"tail"
        ctx.output("end", memory[-16:])
