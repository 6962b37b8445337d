"""Exports the imaginary part of a conjugate by DLPack."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import torch

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    imaginary = torch.tensor([1 + 2j, 3 - 1j]).conj().imag
    ctx.output("imaginary", np.from_dlpack(imaginary), expect=imaginary.resolve_neg().numpy())
