import os
from array import array

PARAMS = [{"size": 8}, {"size": 12}]


def step(ctx):
    size, shade = ctx.params["size"], int(os.environ.get("SHADE", "0"))
    pixels = bytes(20 + shade + at % 97 for at in range(size * size))
    ctx.output("image", memoryview(pixels).cast("B", [size, size]))
    ctx.output("weights", array("d", [size / 4, shade + 0.5, -1.0]))
    ctx.attrs("resize", {"size": size, "shade": shade, "mode": "nearest"})
