"""Draws from a generator of its own, with values that are not finite among the results."""

import numpy as np

PARAMS = [{"seed": 1}, {"seed": 2}]


def step(ctx):
    noise = np.random.default_rng(ctx.params["seed"]).standard_normal(64)
    noise[:2] = np.nan, np.inf
    ctx.output("noise", noise)
