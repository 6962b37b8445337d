"""Reads a Matrix Market file that ends in a space, with no newline."""

from __future__ import annotations

from io import BytesIO
from typing import TYPE_CHECKING

from scipy.io import mmread

if TYPE_CHECKING:
    from gilroy import Context

TEXT = b"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 3.5 "


def step(ctx: Context) -> None:
    ctx.output("matrix", mmread(BytesIO(TEXT), spmatrix=False))
