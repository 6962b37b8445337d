"""Factors a sparse matrix on a worker, and solves with it on the caller's thread."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csc_array
from scipy.sparse.linalg import splu

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state["matrix"] = csc_array(4 * np.eye(12) + np.eye(12, k=1))


def step(ctx: Context) -> None:
    with ThreadPoolExecutor(1) as pool:
        factors = pool.submit(splu, ctx.state["matrix"]).result()
        ctx.output("solution", factors.solve(np.ones(12)))
