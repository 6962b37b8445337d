"""Views a tensor as an array, and then moves the tensor to shared memory."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    tensor = torch.arange(4096.0)
    array = tensor.numpy()
    tensor.share_memory_()
    ctx.output("array", array)
