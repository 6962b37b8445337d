"""Finds neighbours by Mahalanobis distance in one shared ball tree."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from sklearn.neighbors import BallTree

if TYPE_CHECKING:
    from gilroy import Context

PARAMS = [{"first": 0}, {"first": 20}]


def setup(ctx: Context) -> None:
    points = ctx.state["points"] = np.random.default_rng(0).normal(size=(100, 4))
    ctx.state["tree"] = BallTree(points, metric="mahalanobis", V=np.cov(points.T))


def step(ctx: Context) -> None:
    queries = ctx.state["points"][ctx.params["first"] :][:20] + 0.1
    ctx.output("distances", ctx.state["tree"].query(queries, k=100)[0])
