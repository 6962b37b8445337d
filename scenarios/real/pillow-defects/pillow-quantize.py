"""Reduces a ramp of 16 greys to a palette."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PIL import Image

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    ramp = Image.frombytes("L", (4, 4), bytes(range(0, 256, 16))).convert("RGB")
    ctx.output("quantized", ramp.quantize(16).convert("RGB").tobytes())
