"""A small tensor product. PyTorch retakes the GIL in a C++ destructor, so a daemon thread that is inside any
operator when the interpreter shuts down aborts the process."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    m = torch.arange(64.0).reshape(8, 8)
    ctx.output("product", (m @ m).numpy())
