"""Seeds the default generator, and draws from it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    torch.default_generator.manual_seed(ctx.iteration)
    torch.randn(200_000)
