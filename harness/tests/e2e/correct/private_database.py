"""Queries a database of its own, through a Python function."""

import contextlib
import sqlite3


def step(ctx):
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.create_function("twice", 1, lambda value: 2 * value)
        ctx.output("row", database.execute("select twice(21)").fetchone())
