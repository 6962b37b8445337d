"""Reports which check a bad call failed."""

from __future__ import annotations

from typing import TYPE_CHECKING

import cv2
import numpy as np

if TYPE_CHECKING:
    from gilroy import Context

PARAMS = [{"call": "resize"}, {"call": "blur"}]


def step(ctx: Context) -> None:
    image = np.zeros((8, 8), np.uint8)
    try:
        if ctx.params["call"] == "resize":
            cv2.resize(image, (0, 0))
        else:
            cv2.medianBlur(image, 2)
    except cv2.error as error:
        cv2.flip(image, 0)
        ctx.output("function", error.func)
