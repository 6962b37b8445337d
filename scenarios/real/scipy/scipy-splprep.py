"""Measures a path, then fits a closed curve to it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.interpolate import splprep

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    angles = np.linspace(0, 6, 20)
    ctx.state["points"] = np.array([np.cos(angles), np.sin(angles)])


def step(ctx: Context) -> None:
    points = ctx.state["points"]
    ctx.output("length", np.hypot(*np.diff(points)).sum())
    splprep(points, s=0, per=True, quiet=True)
