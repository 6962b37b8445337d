"""Blurs a small image."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PIL import Image, ImageFilter

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    ctx.output("blurred", Image.new("L", (64, 8), 7).filter(ImageFilter.BoxBlur(2)).tobytes())
