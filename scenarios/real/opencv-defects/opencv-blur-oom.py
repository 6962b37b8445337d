"""Blurs an image."""

from __future__ import annotations

from typing import TYPE_CHECKING

import cv2
import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    cv2.setNumThreads(1)
    ctx.state["image"] = (np.arange(96 * 96 * 3) % 251).astype(np.uint8).reshape(96, 96, 3)


def step(ctx: Context) -> None:
    ctx.output("blurred", cv2.GaussianBlur(ctx.state["image"], (5, 5), 0))
