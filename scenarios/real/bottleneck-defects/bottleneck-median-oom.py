"""Takes a median."""

from __future__ import annotations

from typing import TYPE_CHECKING

import bottleneck as bn
import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state["signal"] = np.sin(np.arange(2000.0))


def step(ctx: Context) -> None:
    ctx.output("median", bn.nanmedian(ctx.state["signal"]))
