"""Solves a non-negative least-squares problem with no equations."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.optimize import nnls

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    ctx.output("solution", nnls(np.zeros((0, 4)), np.zeros(0))[0])
