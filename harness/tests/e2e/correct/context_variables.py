"""Keeps a value for each thread and each context."""

import contextvars
import threading

CURRENT = contextvars.ContextVar("current")
LOCAL = threading.local()


def work(number):
    CURRENT.set(number)
    LOCAL.number = number
    return CURRENT.get() - LOCAL.number


def step(ctx):
    ctx.output("difference", contextvars.copy_context().run(work, ctx.thread), expect=0)
