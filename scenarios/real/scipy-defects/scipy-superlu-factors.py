"""Reads the lower factors of shared sparse LU decompositions."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csc_array
from scipy.sparse.linalg import splu

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    matrix = csc_array(4 * np.eye(8) + np.eye(8, k=1) + np.eye(8, k=-1))
    ctx.state["decompositions"] = [splu(matrix) for _ in range(300)]


def step(ctx: Context) -> None:
    ctx.output("entries", [lu.L.nnz for lu in ctx.state["decompositions"]])
