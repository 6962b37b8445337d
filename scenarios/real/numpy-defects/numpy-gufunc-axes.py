"""Calls a generalized ufunc with the `axes` argument, as every FFT does."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    ctx.output("product", np.matmul(np.eye(2), np.eye(2), axes=[(0, 1)] * 3))
