"""Uses a transposed view of a weight, which changes in place as it does under an optimiser."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state["weight"] = torch.ones(4, 4, requires_grad=True)
    ctx.state["view"] = ctx.state["weight"].t()


def step(ctx: Context) -> None:
    assert ctx.state["view"].grad_fn is not None
    with torch.no_grad():
        ctx.state["weight"].mul_(1)
    ctx.output("doubled", ctx.state["view"] * 2)
