"""Threads use one OrderedDict as a small recency cache that is emptied now and then."""

from __future__ import annotations

from collections import OrderedDict
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state["cache"] = OrderedDict()


def step(ctx: Context) -> None:
    cache, key = ctx.state["cache"], (ctx.iteration * 7 + ctx.thread) % 24
    try:
        cache[key] = ctx.iteration
        cache.move_to_end(key)
        if ctx.iteration % 40 == 39:
            cache.clear()
    except KeyError:  # another thread emptied it first
        pass
