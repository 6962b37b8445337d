"""Fits lines with the low-level orthogonal regression."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.odr import odr

if TYPE_CHECKING:
    from gilroy import Context

PARAMS = [{"slope": 2.0}, {"slope": -3.0}]


def line(beta: Any, x: Any) -> Any:
    return beta[0] * x + beta[1]


def step(ctx: Context) -> None:
    x = np.linspace(0, 1, 12)
    y = ctx.params["slope"] * x + np.cos(9 * x) / 10
    ctx.output("beta", odr(line, [1.0, 1.0], y, x)[0])
