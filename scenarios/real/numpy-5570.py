"""Reads single elements out of arrays, which makes NumPy scalar objects."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state["arrays"] = [np.arange(8, dtype=t) for t in ("f4", "i2", "c16")]


def step(ctx: Context) -> None:
    picked = [a[5] for a in ctx.state["arrays"]]
    ctx.output("first", picked[0])
