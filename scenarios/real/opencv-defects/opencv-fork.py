"""Blurs a small image on one thread, and a large one on two."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

import cv2
import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    for threads, side in (1, 32), (2, 600):
        cv2.setNumThreads(threads)
        image = (np.arange(side * side) % 251).astype(np.uint8).reshape(side, side)
        ctx.output(f"side {side}", cv2.GaussianBlur(image, (5, 5), 0))
    time.sleep(0.05)  # Lets the workers stop spinning and fall asleep.
