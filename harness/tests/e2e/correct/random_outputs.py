"""Gives outputs that never repeat."""

import random
import time
import uuid


def step(ctx):
    ctx.output("noise", random.random())
    ctx.output("id", uuid.uuid4().bytes)
    ctx.output("now", time.time_ns())
