"""Copies a wrapper that forwards __array__ to its array."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


class Column:
    def __init__(self, values: Any) -> None:
        self.values = values

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return self.values.__array__(dtype, copy=copy)


def setup(ctx: Context) -> None:
    ctx.state["column"] = Column(np.arange(20, dtype=np.int32))


def step(ctx: Context) -> None:
    ctx.output("copy", np.array(ctx.state["column"]))
