"""Finds the corners of a rotated rectangle."""

from __future__ import annotations

from typing import TYPE_CHECKING

import cv2

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state["box"] = cv2.RotatedRect((20.0, 20.0), (10.0, 4.0), 30.0)


def step(ctx: Context) -> None:
    ctx.output("corners", cv2.boxPoints(ctx.state["box"]))
