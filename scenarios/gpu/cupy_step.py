"""CuPy's kernels over a block from its pool, and over a few pages of managed memory."""

from typing import Any

import cupy

PARAMS = [{"size": 64}, {"size": 256}]


def step(ctx: Any) -> None:
    size = ctx.params["size"]
    values = cupy.arange(size * size, dtype="f4").reshape(size, size) % 7
    managed = cupy.ndarray(size, "f4", cupy.cuda.malloc_managed(4 * size))
    cupy.sum(values * values.T, axis=0, out=managed)
    ctx.output("result", {"values": values, "sums": managed})
