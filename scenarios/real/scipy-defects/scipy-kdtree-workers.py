"""Counts neighbours on two workers, among points so far apart that their distances overflow."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial import KDTree

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    points = np.arange(40.0).reshape(20, 2) * 1e200
    with suppress(ValueError):
        ctx.output("counts", KDTree(points).query_ball_point(points, 1.0, workers=2, return_length=True))
