"""Orders a reversed view of one array of variable-width strings."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state["names"] = np.array([f"a name too long to be kept inline, {i}" for i in range(8)], dtype="T")


def step(ctx: Context) -> None:
    ctx.output("order", np.argsort(ctx.state["names"][::-1]))
