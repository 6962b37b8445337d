"""Lends a NumPy array to PyTorch through DLPack, then drops the tensor."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from torch.utils import dlpack

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    tensor = dlpack.from_dlpack(np.arange(48.0).__dlpack__())
    ctx.output("total", repr(float(tensor.sum())).encode())
    del tensor
