"""Assigns codes to single-precision points whose squared distances overflow."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.cluster.vq import vq

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    points = np.full((6, 2), 1e20, np.float32)
    ctx.output("codes", vq(points, np.eye(2, dtype=np.float32))[0])
