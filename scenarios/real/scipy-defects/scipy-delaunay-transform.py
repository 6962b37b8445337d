"""Locates points in one new triangulation."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial import Delaunay

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    rng = np.random.default_rng(0)
    ctx.state["mesh"] = Delaunay(rng.random((2000, 2)))
    ctx.state["points"] = rng.uniform(0.2, 0.8, (100000, 2))


def step(ctx: Context) -> None:
    ctx.output("triangles", ctx.state["mesh"].find_simplex(ctx.state["points"]))
