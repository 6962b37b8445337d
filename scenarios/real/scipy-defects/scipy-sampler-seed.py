"""Draws from one sampler, with a seed for each call."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scipy.stats.sampling import DiscreteAliasUrn

if TYPE_CHECKING:
    from gilroy import Context

PARAMS = [{"seed": 1}, {"seed": 2}]


def setup(ctx: Context) -> None:
    ctx.state["urn"] = DiscreteAliasUrn([0.1, 0.2, 0.3, 0.4], random_state=0)


def step(ctx: Context) -> None:
    ctx.output("draws", ctx.state["urn"].rvs(50, random_state=ctx.params["seed"]))
