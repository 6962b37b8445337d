"""Unrolls a circle that is partly outside the image."""

from __future__ import annotations

from typing import TYPE_CHECKING

import cv2
import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    image = np.full((48, 48), 100, np.uint8)
    ctx.output("unrolled", cv2.warpPolar(image, (40, 40), (10, 10), 40, cv2.INTER_LINEAR))
