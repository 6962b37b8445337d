"""Compiles four unrelated operators, and compares each with its eager result."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
import torch.nn.functional as F

if TYPE_CHECKING:
    from gilroy import Context


def operators(image: torch.Tensor, large: torch.Tensor, tenths: torch.Tensor) -> dict[str, torch.Tensor]:
    return {
        "nearest": F.interpolate(image, scale_factor=(1.2, 2.5), mode="nearest"),
        "bilinear": F.interpolate(image, scale_factor=1.1, mode="bilinear"),
        "floor_divide": torch.floor_divide(torch.ones_like(tenths), tenths),
        "remainder": torch.remainder(large, 3.0),
    }


def setup(ctx: Context) -> None:
    ctx.state["compiled"] = torch.compile(operators)


def step(ctx: Context) -> None:
    inputs = torch.linspace(-1, 1, 24).view(1, 1, 4, 6), torch.full((24,), 1e9), torch.full((24,), 0.1)
    eager = operators(*inputs)
    for name, value in ctx.state["compiled"](*inputs).items():
        ctx.output(name, value.numpy(), expect=eager[name].numpy())
