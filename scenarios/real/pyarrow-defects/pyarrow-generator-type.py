"""Goes through the chunks of a column."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pyarrow as pa

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state["column"] = pa.chunked_array([[1, 2], [3]])


def step(ctx: Context) -> None:
    ctx.output("rows", sum(len(chunk) for chunk in ctx.state["column"].iterchunks()))
