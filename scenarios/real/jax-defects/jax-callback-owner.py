"""Makes a model whose compiled function calls one of its methods, runs it once and drops it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import jax
import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


class Model:
    def __init__(self) -> None:
        self.table = np.arange(1000, dtype=np.float32)
        self.run = jax.jit(lambda x: jax.pure_callback(self.look_up, jax.ShapeDtypeStruct((), np.float32), x))

    def look_up(self, index: jax.Array) -> np.ndarray:
        return np.asarray(self.table[int(index)])


def step(ctx: Context) -> None:
    ctx.output("value", Model().run(3))
