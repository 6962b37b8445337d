"""Logs through one handler, which has a lock of its own."""

import logging
import os

LOG = logging.getLogger("work")
LOG.addHandler(logging.FileHandler(os.devnull))


def step(ctx):
    LOG.warning("step %d of thread %d", ctx.iteration, ctx.thread)
