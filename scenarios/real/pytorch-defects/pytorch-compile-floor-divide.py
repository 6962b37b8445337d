"""Compiles a floor division of 1 by 0.1, and compares it with the eager result."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch

if TYPE_CHECKING:
    from gilroy import Context


def floor_divide(tenths: torch.Tensor) -> torch.Tensor:
    return torch.floor_divide(torch.ones_like(tenths), tenths)


def setup(ctx: Context) -> None:
    ctx.state["compiled"] = torch.compile(floor_divide)


def step(ctx: Context) -> None:
    tenths = torch.full((24,), 0.1)
    ctx.output("floor_divide", ctx.state["compiled"](tenths).numpy(), expect=floor_divide(tenths).numpy())
