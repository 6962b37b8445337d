"""A compiled JAX function at two shapes."""

from typing import Any

import jax

PARAMS = [{"size": 64}, {"size": 256}]

smooth = jax.jit(lambda values: jax.numpy.tanh(values + values.T).sum(axis=0))


def step(ctx: Any) -> None:
    size = ctx.params["size"]
    ctx.output("sums", smooth(jax.numpy.linspace(0, 1, size * size).reshape(size, size)))
