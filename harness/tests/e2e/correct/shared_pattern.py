"""Searches with one compiled pattern from every thread."""

import re

WORD = re.compile(r"(\w+)=(\d+)")


def step(ctx):
    ctx.output("swapped", WORD.sub(r"\2=\1", "height=64 width=96 " * 20))
