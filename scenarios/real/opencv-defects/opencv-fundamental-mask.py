"""Counts the inliers among matches that are all at one point."""

from __future__ import annotations

from typing import TYPE_CHECKING

import cv2
import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    points = np.zeros((12, 2), np.float32)
    mask = cv2.findFundamentalMat(points, points)[1]
    ctx.output("inliers", 0 if mask is None else np.count_nonzero(mask))
