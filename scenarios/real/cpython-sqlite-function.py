"""Threads share one SQLite connection and run a bound query that calls a Python SQL function."""

from __future__ import annotations

import sqlite3
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    db = sqlite3.connect(":memory:", check_same_thread=False, cached_statements=0)
    db.create_function("twice", 1, lambda v: 2 * v)
    ctx.state["db"] = db


def step(ctx: Context) -> None:
    rows = ctx.state["db"].execute(f"select twice(?) -- thread {ctx.thread}", (21,)).fetchall()
    ctx.output("rows", repr(rows).encode())
