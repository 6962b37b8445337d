"""Transforms an empty spectrum back to nine samples."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    ctx.output("signal", np.fft.irfft(np.zeros(0, complex), n=9))
