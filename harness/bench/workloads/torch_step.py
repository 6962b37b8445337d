"""One small convolution."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state.update(image=torch.ones(2, 3, 32, 32), weights=torch.ones(8, 3, 3, 3))


def step(ctx: Context) -> None:
    ctx.output("features", torch.nn.functional.conv2d(ctx.state["image"], ctx.state["weights"]).numpy())
