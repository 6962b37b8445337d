"""Threads gather rows from one shared, never written structured array with an integer index."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    n = ctx.params.get("n", 6000)
    table = np.zeros(n, dtype=[("id", "i4"), ("mass", "f4"), ("x", "f8"), ("y", "f8")])
    table["id"] = np.arange(n)
    ctx.state.update(table=table, wanted=np.arange(0, n, 2))


def step(ctx: Context) -> None:
    ctx.output("rows", ctx.state["table"][ctx.state["wanted"]])
