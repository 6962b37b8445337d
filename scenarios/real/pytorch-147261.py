"""Shrinks a signal 300-fold with a compiled interpolate; params["frames"] sets the output length."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
import torch.nn.functional as F

if TYPE_CHECKING:
    from gilroy import Context

PARAMS = [{"frames": 10}, {"frames": 396}]


def setup(ctx: Context) -> None:
    def shrink(signal: torch.Tensor) -> torch.Tensor:
        return F.interpolate(signal, scale_factor=1 / 300, mode="linear")

    ctx.state["shrink"] = torch.compile(shrink)


def step(ctx: Context) -> None:
    n = 300 * ctx.params["frames"]
    small = ctx.state["shrink"](torch.ones(1, 2, n))
    ctx.output("values", small.numpy())
