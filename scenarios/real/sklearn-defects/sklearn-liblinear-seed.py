"""Fits a seeded linear SVM; threads share no estimator."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from sklearn.svm import LinearSVC

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    x = ctx.state["x"] = np.random.default_rng(0).normal(size=(200, 8))
    ctx.state["y"] = x[:, 0] + np.sin(np.arange(200)) > 0


def step(ctx: Context) -> None:
    model = LinearSVC(dual=True, C=0.1, random_state=0)
    ctx.output("coef", model.fit(ctx.state["x"], ctx.state["y"]).coef_)
