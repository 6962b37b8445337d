"""Asks for a value that the scheduler thread needs fresh memory to compute."""

from typing import Any

import reference


def step(ctx: Any) -> None:
    reference.empty_cache()  # a warm cache would ask the system for nothing
    image = reference.uniform((1, 1, 256, 256), seed=1, device=ctx.params.get("device", "cpu"))
    centre = reference.upsample(reference.silu(image), 1, "bilinear")
    ctx.output("centre", centre.item())
