"""Traces a resize at the first size that it sees, and reuses the trace for every later size."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
import torch.nn.functional as F

if TYPE_CHECKING:
    from gilroy import Context

PARAMS = [{"size": 32}, {"size": 48}]


def model(image: torch.Tensor) -> torch.Tensor:
    size = image.shape[-1]
    latent = F.interpolate(image, scale_factor=16.0 / int(size), mode="nearest")
    return F.interpolate(latent, size=(size, size), mode="nearest")


def step(ctx: Context) -> None:
    size = ctx.params["size"]
    image = torch.rand(1, 3, size, size, generator=torch.Generator().manual_seed(size))
    if "traced" not in ctx.state:
        ctx.state["traced"] = torch.jit.trace(model, image)
    ctx.output("image", ctx.state["traced"](image).numpy())
