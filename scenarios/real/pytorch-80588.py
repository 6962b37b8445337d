"""Small attention scores by baddbmm with beta=0."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    torch.manual_seed(0)
    ctx.state.update(bias=torch.zeros(2, 3, 3), query=torch.rand(2, 3, 4), key=torch.rand(2, 4, 3))


def step(ctx: Context) -> None:
    s = ctx.state
    ctx.output("scores", torch.baddbmm(s["bias"], s["query"], s["key"], beta=0, alpha=0.5).numpy())
