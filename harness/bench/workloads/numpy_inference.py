"""A small multi-layer perceptron, whose many short operators each allocate."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from stopwatch import stopwatch

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state["layers"] = list(np.random.default_rng(1).standard_normal((8, 128, 128), dtype=np.float32))


def step(ctx: Context) -> None:
    with stopwatch():
        for _ in range(20):
            x = np.ones((16, 128), dtype=np.float32)
            for weights in ctx.state["layers"]:
                x = np.maximum(x @ weights, 0)
                x = (x - x.mean(axis=1, keepdims=True)) / (x.std(axis=1, keepdims=True) + 1e-5)
