"""Sorts a Schur form with a rule that raises."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
from scipy.linalg import schur

if TYPE_CHECKING:
    from gilroy import Context


def stable(eigenvalue: complex) -> bool:
    raise ValueError("no rule for this eigenvalue")


def step(ctx: Context) -> None:
    with suppress(ValueError):
        schur(np.arange(16.0).reshape(4, 4), output="complex", sort=stable)
