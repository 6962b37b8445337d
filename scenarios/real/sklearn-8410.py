"""Fits a seeded linear SVM; threads share nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from sklearn.svm import LinearSVC

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 8))
    y = x[:, 0] + rng.normal(size=300) > 0
    ctx.output("coef", LinearSVC(dual=True, C=0.1, random_state=0).fit(x, y).coef_)
