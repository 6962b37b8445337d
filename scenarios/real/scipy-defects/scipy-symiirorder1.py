"""Smooths a reversed view of a signal."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.signal import symiirorder1

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    signal = np.linspace(0, 1, 200)
    ctx.output("smooth", symiirorder1(signal[::-1], 1.0, 0.01))
