"""Takes a column of one matrix."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state["matrix"] = np.asmatrix(np.arange(9.0).reshape(3, 3))


def step(ctx: Context) -> None:
    for _ in range(20):
        column = ctx.state["matrix"][:, 0]
        if column.shape != (3, 1):
            break
    ctx.output("column", column)
