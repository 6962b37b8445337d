"""Smooths a small tile with a wide separable filter."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.signal import sepfir2d

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    window = np.hanning(9)
    ctx.output("tile", sepfir2d(np.arange(9.0).reshape(3, 3), window, window))
