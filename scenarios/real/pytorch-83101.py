"""Converts a tensor that borrows a NumPy array; dropping it makes PyTorch take the GIL."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import torch

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    torch.as_tensor(np.arange(4, dtype="int64")).float()
