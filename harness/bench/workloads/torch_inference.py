"""A small convolutional network."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
from stopwatch import stopwatch
from torch import nn

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    layers = [nn.Sequential(nn.Conv2d(16, 16, 3, padding=1), nn.BatchNorm2d(16), nn.ReLU()) for _ in range(6)]
    ctx.state["model"] = nn.Sequential(
        *layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(16, 4)
    ).eval()


def step(ctx: Context) -> None:
    with stopwatch(), torch.no_grad():
        for _ in range(5):
            ctx.state["model"](torch.ones(1, 16, 32, 32))
