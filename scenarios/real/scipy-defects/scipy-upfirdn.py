"""Resamples a signal of one sample, extended by reflection."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.signal import upfirdn

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    ctx.output("signal", upfirdn(np.hanning(9), [1.0], up=3, down=2, mode="reflect"))
