"""Inverts a well-conditioned 40 x 40 matrix."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state["matrix"] = 50.0 * np.eye(40) + np.sin(np.arange(1600.0)).reshape(40, 40)


def step(ctx: Context) -> None:
    ctx.output("inverse", np.linalg.inv(ctx.state["matrix"]))
