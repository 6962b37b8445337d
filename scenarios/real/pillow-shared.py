"""Threads read one shared picture: they resize, filter, quantize, encode and decode it."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING

from PIL import Image, ImageFilter

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ramp = Image.linear_gradient("L").resize((64, 64))
    ctx.state["picture"] = Image.merge("RGB", (ramp, ramp.rotate(90), ramp.rotate(180)))


def step(ctx: Context) -> None:
    picture = ctx.state["picture"]
    ctx.output("resized", picture.resize((96, 48), Image.Resampling.LANCZOS).tobytes())
    ctx.output("blurred", picture.filter(ImageFilter.GaussianBlur(2)).tobytes())
    ctx.output("quantized", picture.quantize(16).convert("RGB").tobytes())
    for kind in ("PNG", "JPEG"):
        file = io.BytesIO()
        # Saving keeps its options in the image, so each thread saves a copy.
        picture.copy().save(file, kind)
        ctx.output(kind, Image.open(file).tobytes())
