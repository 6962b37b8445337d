"""Builds a storage from a list with a bad item, which is refused."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

import torch

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    with contextlib.suppress(RuntimeError):
        torch.UntypedStorage([1, 2, None])
