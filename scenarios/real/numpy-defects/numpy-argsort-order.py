"""Orders one table of records by either of its fields."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from gilroy import Context

PARAMS = [{"field": "age"}, {"field": "score"}]


def setup(ctx: Context) -> None:
    ctx.state["table"] = np.array([(i % 7, -i) for i in range(60)], [("age", "i4"), ("score", "f8")])


def step(ctx: Context) -> None:
    ctx.output("order", np.argsort(ctx.state["table"], order=ctx.params["field"]))
