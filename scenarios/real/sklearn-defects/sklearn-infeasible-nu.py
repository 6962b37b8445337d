"""Tries a value of nu that the classes' sizes rule out, as a grid search does."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

import numpy as np
from sklearn.svm import NuSVC

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    x = np.random.default_rng(0).normal(size=(400, 4))
    with contextlib.suppress(ValueError):
        NuSVC(nu=0.9).fit(x, np.arange(400) < 40)
