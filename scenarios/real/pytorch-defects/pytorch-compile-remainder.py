"""Compiles the remainder of a large float, and compares it with the eager result."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch

if TYPE_CHECKING:
    from gilroy import Context


def remainder(large: torch.Tensor) -> torch.Tensor:
    return torch.remainder(large, 3.0)


def setup(ctx: Context) -> None:
    ctx.state["compiled"] = torch.compile(remainder)


def step(ctx: Context) -> None:
    large = torch.full((24,), 1e9)
    ctx.output("remainder", ctx.state["compiled"](large).numpy(), expect=remainder(large).numpy())
