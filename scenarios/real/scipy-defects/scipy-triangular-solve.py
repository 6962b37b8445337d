"""Solves a sparse triangular system."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import spsolve_triangular

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state["lower"] = csr_array(2 * np.eye(12) + np.eye(12, k=-1))


def step(ctx: Context) -> None:
    ctx.output("solution", spsolve_triangular(ctx.state["lower"], np.ones(12)))
