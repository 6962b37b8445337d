"""Differentiates a shared layer, with Python called back from tensor hooks and saved-tensor hooks."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state["weight"] = torch.linspace(-1, 1, 108).view(4, 3, 3, 3).requires_grad_()


def step(ctx: Context) -> None:
    weight = ctx.state["weight"]
    image = torch.linspace(0, 1, 768).view(1, 3, 16, 16)
    with torch.autograd.graph.saved_tensors_hooks(lambda saved: saved.detach().clone(), lambda kept: kept):
        features = torch.conv2d(image, weight)
        features.register_hook(lambda gradient: gradient * 2)
        loss = features.tanh().sum()
    ctx.output("gradient", torch.autograd.grad(loss, weight)[0].numpy())
