"""Turns timestamps with a fixed offset into Python's."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pyarrow as pa

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state["times"] = pa.array(range(20), pa.timestamp("s", "+05:30"))


def step(ctx: Context) -> None:
    ctx.output("times", ctx.state["times"].to_pylist())
