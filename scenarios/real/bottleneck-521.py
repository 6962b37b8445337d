"""Ranks the cells of a transposed table."""

from __future__ import annotations

from typing import TYPE_CHECKING

import bottleneck as bn
import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state["scores"] = np.random.default_rng(0).random((12, 30)).T


def step(ctx: Context) -> None:
    ctx.output("ranks", bn.rankdata(ctx.state["scores"]))
