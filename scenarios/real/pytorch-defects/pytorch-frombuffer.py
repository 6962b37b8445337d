"""Reads what has arrived in a receive buffer as a tensor, and then empties the buffer."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

import torch

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    received = bytearray(b"\x01" * 16384)
    tensor = torch.frombuffer(received, dtype=torch.uint8)
    with contextlib.suppress(BufferError):
        received.clear()
    ctx.output("tensor", tensor)
