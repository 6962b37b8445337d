"""Shifts a periodic image by a huge distance."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.ndimage import shift

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    ctx.output("image", shift(np.eye(12), 1e20, mode="wrap"))
