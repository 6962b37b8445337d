"""Reverses and offsets an array in place, with and without automatic parallelism."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numba
import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def mirror(values: np.ndarray) -> np.ndarray:
    values[:] = values[::-1] + 1
    return values


def setup(ctx: Context) -> None:
    ctx.state["parallel"] = numba.njit(parallel=True)(mirror)


def step(ctx: Context) -> None:
    ctx.output("mirrored", ctx.state["parallel"](np.arange(10.0)), expect=mirror(np.arange(10.0)))
