"""Infers the type of a list; threads share nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pyarrow as pa

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    ctx.output("type", str(pa.infer_type([1.5, None, 2.5])))
