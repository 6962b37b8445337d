"""Parses a line that has fewer numbers than were asked for."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    ctx.output("numbers", np.fromstring("1 2", sep=" ", count=5))
