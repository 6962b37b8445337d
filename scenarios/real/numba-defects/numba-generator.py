"""Takes the first value of a compiled generator, and drops the rest."""
# mypy: disable-error-code="untyped-decorator"

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numba
import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


@numba.njit
def squares(count: int) -> Iterator[float]:
    table = np.arange(count) ** 2.0
    for index in range(count):
        yield table[index]


def setup(ctx: Context) -> None:
    list(squares(1))


def step(ctx: Context) -> None:
    ctx.output("first", next(squares(1000)))
