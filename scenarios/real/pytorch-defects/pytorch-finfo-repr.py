"""Describes the range of half precision, as a log line would."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    ctx.output("range", repr(torch.finfo(torch.float16)))
