"""Numbers the distinct values of a column."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state["keys"] = np.arange(2000) % 17


def step(ctx: Context) -> None:
    ctx.output("codes", pd.factorize(ctx.state["keys"])[0])
