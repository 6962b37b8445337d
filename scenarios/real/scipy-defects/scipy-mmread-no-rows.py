"""Writes a table with no rows as Matrix Market, and reads it back."""

from __future__ import annotations

from io import BytesIO
from typing import TYPE_CHECKING

import numpy as np
from scipy.io import mmread, mmwrite

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    file = BytesIO()
    mmwrite(file, np.zeros((0, 2)))
    file.seek(0)
    ctx.output("table", mmread(file))
