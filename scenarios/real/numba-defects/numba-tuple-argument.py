"""Passes an array beside a list of mixed types, which is refused."""
# mypy: disable-error-code="untyped-decorator"

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

import numba
import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


@numba.njit
def weigh(pair: tuple[np.ndarray, list[float]]) -> float:
    return float(pair[0].sum() * pair[1][0])


def setup(ctx: Context) -> None:
    weigh((np.ones(1000), [0.5, 1.0]))


def step(ctx: Context) -> None:
    with contextlib.suppress(TypeError):
        weigh((np.ones(1000), [0.5, 1]))
