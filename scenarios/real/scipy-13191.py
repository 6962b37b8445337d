"""Singular values of a transposed table by LAPACK's Jacobi SVD."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.linalg.lapack import dgejsv

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state["table"] = np.random.RandomState(0).rand(12, 30).T


def step(ctx: Context) -> None:
    ctx.output("singular values", dgejsv(ctx.state["table"])[0])
