"""Integrates with a repeated first time, and asks for the statistics."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from scipy.integrate import odeint

if TYPE_CHECKING:
    from gilroy import Context


def decay(y: Any, t: float) -> Any:
    return -y


def step(ctx: Context) -> None:
    _, statistics = odeint(decay, [1.0], [0.0, 0.0, 0.5, 1.0], full_output=True)
    ctx.output("step sizes", statistics["hu"])
