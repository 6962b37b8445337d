"""Fills a cache that has a limit."""

import functools

PARAMS = [{"n": 3}, {"n": 5}]


@functools.lru_cache(maxsize=2000)
def table(size, _key):
    return list(range(size))


def step(ctx):
    ctx.output("table", table(ctx.params["n"], ctx.iteration))
