"""Compiles a bilinear resize that leaves the size as it is, and compares it with the eager result."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
import torch.nn.functional as F

if TYPE_CHECKING:
    from gilroy import Context


def bilinear(image: torch.Tensor) -> torch.Tensor:
    return F.interpolate(image, scale_factor=1.1, mode="bilinear")


def setup(ctx: Context) -> None:
    ctx.state["compiled"] = torch.compile(bilinear)


def step(ctx: Context) -> None:
    image = torch.linspace(-1, 1, 24).view(1, 1, 4, 6)
    ctx.output("bilinear", ctx.state["compiled"](image).numpy(), expect=bilinear(image).numpy())
