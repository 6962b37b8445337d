"""Minimises a small quadratic with COBYLA; threads share nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING, Sequence

from scipy.optimize import minimize

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    def bowl(p: Sequence[float]) -> float:
        return (p[0] - 2.0) ** 2 + (p[1] + 0.5) ** 2

    ctx.output("argmin", minimize(bowl, [0.3, 0.3], method="COBYLA").x)
