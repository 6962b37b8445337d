"""Keeps the latest blocks and drops the oldest."""

import collections

LATEST = collections.deque(maxlen=16)


def step(ctx):
    LATEST.append(bytearray(2000 + ctx.iteration % 7))
