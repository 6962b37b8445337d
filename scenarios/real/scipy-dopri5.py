"""Integrates a damped spring with dopri5."""

from __future__ import annotations

from typing import TYPE_CHECKING, Sequence

from scipy.integrate import ode

if TYPE_CHECKING:
    from gilroy import Context


def spring(t: float, y: Sequence[float]) -> list[float]:
    return [y[1], -4.0 * y[0] - 0.1 * y[1]]


def step(ctx: Context) -> None:
    solver = ode(spring).set_integrator("dopri5")
    solver.set_initial_value([1.0, 0.0], 0.0)
    ctx.output("state", solver.integrate(1.0))
