"""Makes an array from a list of NumPy dates."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    times = list(np.arange(20).astype("datetime64[s]"))
    ctx.output("type", str(pa.array(times).type))
