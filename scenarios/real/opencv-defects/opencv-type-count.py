"""Makes a key point and drops it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import cv2

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    ctx.output("size", cv2.KeyPoint(4.0, 4.0, 2.0).size)
