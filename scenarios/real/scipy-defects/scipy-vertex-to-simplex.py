"""Looks up a triangle for each vertex of one triangulation."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial import Delaunay

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state["mesh"] = Delaunay(np.random.default_rng(0).random((2000, 2)))


def step(ctx: Context) -> None:
    ctx.output("triangles", ctx.state["mesh"].vertex_to_simplex.copy())
