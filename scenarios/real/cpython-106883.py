"""Samples what every thread is doing, as a profiler does. sys._current_frames allocates while it holds the
runtime's thread-list lock, so a collection there can give the GIL to a thread that wants that lock."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    places = {ident: frame.f_code.co_name for ident, frame in sys._current_frames().items()}
    ctx.output("sampled", len(places) > 0)
