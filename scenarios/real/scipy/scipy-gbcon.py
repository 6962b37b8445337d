"""Estimates the condition of one factored band matrix."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.linalg import lapack

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    bands = np.random.default_rng(0).random((4, 40))
    ctx.state["lu"], ctx.state["pivots"], _ = lapack.dgbtrf(bands, 1, 1)


def step(ctx: Context) -> None:
    ctx.output("rcond", lapack.dgbcon(1, 1, ctx.state["lu"], ctx.state["pivots"], 3.0)[0])
