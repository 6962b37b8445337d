"""Fits a colour correction; threads share nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING

import cv2
import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    patches = np.random.default_rng(0).uniform(0.1, 0.9, (24, 1, 3))
    model = cv2.ccm.ColorCorrectionModel(patches, cv2.ccm.COLORCHECKER_MACBETH)
    model.setMaxCount(5)
    ctx.output("matrix", model.compute())
