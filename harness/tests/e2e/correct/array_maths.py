"""Multiplies, sorts and transforms arrays of two sizes."""

import numpy as np

PARAMS = [{"n": 24}, {"n": 48}]


def step(ctx):
    matrix = np.sin(np.arange(ctx.params["n"] ** 2, dtype="f4")).reshape(ctx.params["n"], -1)
    ctx.output("product", np.sort(matrix @ matrix.T))
