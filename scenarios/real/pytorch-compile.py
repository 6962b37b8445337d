"""Runs one compiled upsampling block at changing resolutions, against the eager result."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
import torch.nn.functional as F

if TYPE_CHECKING:
    from gilroy import Context

PARAMS = [{"height": 16, "width": 16}, {"height": 24, "width": 32}, {"height": 40, "width": 24}]


def block(image: torch.Tensor) -> torch.Tensor:
    return F.silu(F.interpolate(image, scale_factor=2.0, mode="nearest")) + 1


def setup(ctx: Context) -> None:
    ctx.state["compiled"] = torch.compile(block)


def step(ctx: Context) -> None:
    height, width = ctx.params["height"], ctx.params["width"]
    image = torch.rand(1, 3, height, width, generator=torch.Generator().manual_seed(height))
    ctx.output("image", ctx.state["compiled"](image).numpy(), expect=block(image).numpy())
