"""Passes a C callback to compiled code."""
# mypy: disable-error-code="untyped-decorator"

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numba

if TYPE_CHECKING:
    from gilroy import Context


@numba.cfunc("float64(float64)")
def square(x: float) -> float:
    return x * x


@numba.njit
def apply(function: Callable[[float], float], x: float) -> float:
    return function(x)


def setup(ctx: Context) -> None:
    apply(square, 0.0)


def step(ctx: Context) -> None:
    ctx.output("square", apply(square, 3.0))
