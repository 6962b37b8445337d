"""Raises and catches, through a generator and out of deep recursion."""

import contextlib


def descend():
    descend()


def numbers():
    with contextlib.suppress(KeyError):
        yield 1
    yield 2


def step(ctx):
    with contextlib.suppress(RecursionError):
        descend()
    source = numbers()
    ctx.output("sum", next(source) + source.throw(KeyError()))
