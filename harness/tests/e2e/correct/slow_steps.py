"""Sleeps, and for much longer the first time."""

import time


def step(ctx):
    time.sleep(0.3 if ctx.iteration == 0 else 0.02)
