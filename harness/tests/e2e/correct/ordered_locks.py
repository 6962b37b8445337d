"""Takes two locks, always in the same order, and one of them twice."""

import threading

OUTER, INNER = threading.RLock(), threading.Lock()


def step(ctx):
    with OUTER, INNER, OUTER:
        ctx.output("held", INNER.locked())
