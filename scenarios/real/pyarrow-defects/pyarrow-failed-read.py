"""Reads a stream that turns out not to be gzip."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

import pyarrow as pa

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    stream = pa.CompressedInputStream(pa.BufferReader(b"plain text, not compressed"), "gzip")
    with contextlib.suppress(OSError):
        stream.read(65536)
