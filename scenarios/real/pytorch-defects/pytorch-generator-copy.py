"""Copies a seeded generator, and draws from the copy."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING

import torch

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state["generator"] = torch.Generator().manual_seed(7)


def step(ctx: Context) -> None:
    ctx.output("noise", torch.rand(4, generator=copy.deepcopy(ctx.state["generator"])))
