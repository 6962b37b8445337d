"""Integrates a decay with LSODA."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from scipy.integrate import solve_ivp

if TYPE_CHECKING:
    from gilroy import Context


def decay(t: float, y: Any) -> Any:
    return -y


def step(ctx: Context) -> None:
    ctx.output("path", solve_ivp(decay, (0.0, 0.1), [1.0], method="LSODA").y)
