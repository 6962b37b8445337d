"""Integrates an equation whose rate comes from another integration."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from scipy.integrate import odeint

if TYPE_CHECKING:
    from gilroy import Context


def decay(y: Any, t: float) -> Any:
    return -y


def outer(y: Any, t: float) -> Any:
    return -y * odeint(decay, [1.0], [0.0, 1.0])[-1]


def step(ctx: Context) -> None:
    ctx.output("path", odeint(outer, [1.0], [0.0, 0.5, 1.0, 1.5]))
