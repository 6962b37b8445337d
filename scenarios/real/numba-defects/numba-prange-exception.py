"""Converts readings in a parallel loop, of which the last is out of range."""
# mypy: disable-error-code="untyped-decorator"

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numba
import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


@numba.njit
def convert(reading: float) -> float:
    if reading > 8:
        raise ValueError("out of range")
    return reading * 2


def convert_all(readings: np.ndarray) -> np.ndarray:
    converted = np.zeros(readings.size)
    for index in numba.prange(readings.size):
        converted[index] = convert(readings[index])
    return converted


def refuses(function: Callable[[np.ndarray], np.ndarray]) -> bool:
    try:
        function(np.arange(10.0))
    except ValueError:
        return True
    return False


def setup(ctx: Context) -> None:
    ctx.state["parallel"] = numba.njit(parallel=True)(convert_all)


def step(ctx: Context) -> None:
    ctx.output("refused", refuses(ctx.state["parallel"]), expect=refuses(convert_all))
