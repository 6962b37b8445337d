"""Fills the gaps in one field of a record array."""

from __future__ import annotations

from typing import TYPE_CHECKING

import bottleneck as bn
import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    records = np.zeros(8, [("value", "f8"), ("station", "i4")])
    records["value"][1::2] = np.nan
    bn.replace(records["value"], np.nan, -1.0)
    ctx.output("values", records["value"].copy(), expect=np.tile([0.0, -1.0], 4))
