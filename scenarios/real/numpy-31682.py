"""Compares two shared StringDType arrays, odd threads with the operands swapped."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    n = ctx.params.get("n", 2000)
    ctx.state["pair"] = [
        np.array([f"{tag}-entry-number-{i:06d}" for i in range(n)], dtype="T") for tag in ("left", "right")
    ]


def step(ctx: Context) -> None:
    a, b = ctx.state["pair"][:: -1 if ctx.thread % 2 else 1]
    ctx.output("equal", a == b)
