"""Passes an array through DLPack, and frees it through the deleter."""

import numpy as np


def step(ctx):
    ctx.output("view", np.from_dlpack(np.arange(24.0).reshape(4, 6)[:, ::2]))
