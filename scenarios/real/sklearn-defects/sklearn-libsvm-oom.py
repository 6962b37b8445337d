"""Fits a kernel SVM."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from sklearn.svm import SVC

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    x = ctx.state["x"] = np.random.default_rng(0).normal(size=(200, 8))
    ctx.state["y"] = x[:, 0] > 0


def step(ctx: Context) -> None:
    ctx.output("coef", SVC().fit(ctx.state["x"], ctx.state["y"]).dual_coef_)
