"""Integrates an interpolating spline of degree 9."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.interpolate import make_interp_spline

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    x = np.linspace(0, 1, 30)
    ctx.output("area", make_interp_spline(x, np.sin(x), k=9).integrate(0, 1, extrapolate=False))
