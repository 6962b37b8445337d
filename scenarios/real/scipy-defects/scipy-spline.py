"""Fits a cubic spline through eight points, and evaluates it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy import interpolate

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    points = np.arange(8.0)
    ctx.output("value", interpolate.make_interp_spline(points, np.sin(points))(2.5))
