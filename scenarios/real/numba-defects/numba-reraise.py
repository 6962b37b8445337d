"""Raises the current exception again from compiled code."""
# mypy: disable-error-code="untyped-decorator"

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

import numba

if TYPE_CHECKING:
    from gilroy import Context


@numba.njit("void()")
def give_up() -> None:
    raise  # noqa: PLE0704


def step(ctx: Context) -> None:
    with contextlib.suppress(ValueError):
        try:
            int("many")
        except ValueError:
            give_up()
