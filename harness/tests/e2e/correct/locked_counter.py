"""Counts under a lock."""

import threading

LOCK = threading.RLock()


def step(ctx):
    with LOCK:
        before = ctx.state.get("count", 0)
        ctx.state["count"] = before + 1
        ctx.output("gain", ctx.state["count"] - before)
