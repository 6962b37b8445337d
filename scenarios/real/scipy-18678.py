"""Computes Student t quantiles for a private array long enough that the ufunc drops the GIL."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy import special

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    dof = np.linspace(3.0, 90.0, ctx.params.get("n", 800))
    ctx.output("quantiles", special.stdtrit(dof, 0.9))
