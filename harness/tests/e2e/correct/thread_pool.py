"""Shares one pool of threads between steps."""

from concurrent.futures import ThreadPoolExecutor


def setup(ctx):
    ctx.state["pool"] = ThreadPoolExecutor(2)


def step(ctx):
    ctx.output("values", list(ctx.state["pool"].map(abs, range(-3, 3))))
