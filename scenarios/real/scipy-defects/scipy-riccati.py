"""Evaluates Riccati-Bessel functions up to a high order."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scipy.special import riccati_jn

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    ctx.output("values", riccati_jn(200, 1.0)[0])
