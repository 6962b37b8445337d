"""Writes a wide frame as JSON."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state["frame"] = pd.DataFrame({f"c{i}": pd.array([i], "Int64") for i in range(60)})


def step(ctx: Context) -> None:
    ctx.output("json", ctx.state["frame"].to_json(orient="values"))
