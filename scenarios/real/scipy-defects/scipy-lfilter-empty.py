"""Carries a filter's state over an empty chunk of a stream."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.signal import lfilter

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    _, state = lfilter([1.0, 0.5, 0.2], [1.0, -0.3, 0.1], np.zeros(0), zi=[0.25, 0.5])
    ctx.output("state", state)
