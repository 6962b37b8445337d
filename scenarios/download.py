"""Reads a small tensor's bytes back. Each case has values of its own, and the threads share nothing."""

from typing import Any

import reference

PARAMS = [{"seed": 1}, {"seed": 2}]


def step(ctx: Any) -> None:
    ctx.output("values", reference.uniform((20,), seed=ctx.params["seed"]).tobytes())
