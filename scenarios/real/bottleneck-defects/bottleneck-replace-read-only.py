"""Tries to fill the gaps in an array that is mapped from a file, read-only."""

from __future__ import annotations

import contextlib
import os
import tempfile
from typing import TYPE_CHECKING

import bottleneck as bn
import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state["path"] = os.path.join(tempfile.mkdtemp(), "values.npy")
    np.save(ctx.state["path"], [1.0, np.nan, 3.0])


def step(ctx: Context) -> None:
    values = np.load(ctx.state["path"], mmap_mode="r")
    with contextlib.suppress(ValueError):
        bn.replace(values, np.nan, 0.0)
