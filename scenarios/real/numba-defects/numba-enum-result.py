"""Returns a member of an enumeration from compiled code."""
# mypy: disable-error-code="untyped-decorator"

from __future__ import annotations

import enum
from typing import TYPE_CHECKING

import numba

if TYPE_CHECKING:
    from gilroy import Context


class Status(enum.Enum):
    FOUND = 2000
    MISSING = 4040


@numba.njit
def look_up(key: int) -> Status:
    return Status.FOUND if key < 10 else Status.MISSING


def setup(ctx: Context) -> None:
    look_up(0)


def step(ctx: Context) -> None:
    ctx.output("status", look_up(3))
