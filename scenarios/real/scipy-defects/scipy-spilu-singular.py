"""Tries an incomplete LU decomposition of a singular matrix."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csc_array
from scipy.sparse.linalg import spilu

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    with suppress(RuntimeError):
        spilu(csc_array(np.diag([1.0, 0.0, 1.0])))
