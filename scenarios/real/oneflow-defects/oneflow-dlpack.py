"""Passes a tensor from PyTorch to OneFlow and back through DLPack."""

from __future__ import annotations

from typing import TYPE_CHECKING

import oneflow as flow
import torch

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    source = torch.linspace(0, 1, 64)
    there = flow.utils.tensor.from_torch(source)
    ctx.output("doubled", flow.utils.tensor.to_torch(there * 2).numpy(), expect=source.numpy() * 2)
