"""Results that format 1 stored as text, or as one array."""

import os

import numpy as np


def step(ctx):
    ctx.output("labels", [{"label": os.environ.get("LABEL", "cat"), "score": 0.5}])
    ctx.output("masked", np.ma.array([1.0, 2.0], mask=[0, 1]))
    ctx.output("mixed", [1, 2.5])
    ctx.attrs("resize", {"weights": np.zeros(2000), "mode": "linear"})
