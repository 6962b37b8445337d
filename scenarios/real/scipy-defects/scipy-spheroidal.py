"""Evaluates a prolate spheroidal function with a large size parameter."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scipy.special import pro_rad1

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    ctx.output("radial", pro_rad1(1, 2, 250.0, 1.5))
