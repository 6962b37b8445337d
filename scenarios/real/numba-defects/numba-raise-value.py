"""Rejects a negative value in compiled code, and puts the value in the exception."""
# mypy: disable-error-code="untyped-decorator"

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

import numba

if TYPE_CHECKING:
    from gilroy import Context


@numba.njit("void(float64)")
def check(value: float) -> None:
    if value < 0:
        raise ValueError("negative", value)


def step(ctx: Context) -> None:
    with contextlib.suppress(ValueError):
        check(-1.5)
