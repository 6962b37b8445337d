"""The shortest trial that has an output to check."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    ctx.output("answer", 42)
