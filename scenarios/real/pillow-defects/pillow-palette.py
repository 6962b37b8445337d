"""Threads map pictures of their own to one shared palette."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PIL import Image

if TYPE_CHECKING:
    from gilroy import Context


def picture() -> Image.Image:
    ramp = Image.linear_gradient("L").resize((96, 96))
    return Image.merge("RGB", (ramp, ramp.rotate(90), ramp.rotate(180)))


def setup(ctx: Context) -> None:
    ctx.state["palette"] = picture().quantize(16)


def step(ctx: Context) -> None:
    ctx.output("mapped", picture().quantize(palette=ctx.state["palette"]).tobytes())
