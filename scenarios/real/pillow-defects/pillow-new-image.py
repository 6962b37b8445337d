"""Makes a one-megabyte image."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PIL import Image

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    ctx.output("corner", Image.new("L", (1024, 1024), 7).getpixel((0, 0)))
