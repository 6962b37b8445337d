"""Threads solve with one shared LU factorization."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy import linalg

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    # The large entries are off the diagonal, so that rows are swapped.
    matrix = 50 * np.eye(64)[::-1] + np.sin(np.arange(4096.0) ** 2).reshape(64, 64)
    ctx.state["factors"] = linalg.lu_factor(matrix)


def step(ctx: Context) -> None:
    ctx.output("inverse", linalg.lu_solve(ctx.state["factors"], np.eye(64)))
