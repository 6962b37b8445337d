"""Inverts a matrix on four BLAS threads. fork() shuts OpenBLAS's pool down, and a parallel LU that restarts
it takes the server's lock twice."""

from __future__ import annotations

import ctypes
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from gilroy import Context

ctypes.CDLL("libopenblas.so.0").openblas_set_num_threads(4)  # the default on a machine with four cores


def step(ctx: Context) -> None:
    ctx.output("inverse", np.linalg.inv(np.eye(200) * 3 + 0.01))
