"""Compiles a nearest resize by fractional factors, and compares it with the eager result."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
import torch.nn.functional as F

if TYPE_CHECKING:
    from gilroy import Context


def nearest(image: torch.Tensor) -> torch.Tensor:
    return F.interpolate(image, scale_factor=(1.2, 2.5), mode="nearest")


def setup(ctx: Context) -> None:
    ctx.state["compiled"] = torch.compile(nearest)


def step(ctx: Context) -> None:
    image = torch.linspace(-1, 1, 24).view(1, 1, 4, 6)
    ctx.output("nearest", ctx.state["compiled"](image).numpy(), expect=nearest(image).numpy())
