"""Packs numbers, and hands over a view of them in another shape."""

import struct

PARAMS = [{"rows": 2}, {"rows": 5}]


def step(ctx):
    count = 3 * ctx.params["rows"]
    view = memoryview(struct.pack(f"{count}f", *range(count)))
    ctx.output("matrix", view.cast("f", (ctx.params["rows"], 3)))
