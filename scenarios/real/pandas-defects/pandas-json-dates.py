"""Writes a series whose cells are arrays of dates as JSON."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    visits = pd.Series([np.arange(days).astype("datetime64[s]") for days in (3, 5)])
    ctx.output("json", visits.to_json(date_format="iso"))
