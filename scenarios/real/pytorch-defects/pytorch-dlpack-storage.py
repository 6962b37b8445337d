"""Exports a layer's weights by DLPack, and then converts the layer to double precision."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import torch

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    layer = torch.nn.Linear(64, 64).requires_grad_(False)
    layer.weight.fill_(0.5)
    exported = np.from_dlpack(layer.weight)
    layer.double()
    ctx.output("weights", exported)
