"""Reads rows that each hold a different number of points."""

from __future__ import annotations

import os
import tempfile
from typing import TYPE_CHECKING

import h5py
import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    file = h5py.File(os.path.join(tempfile.mkdtemp(), "data.h5"), "w")
    point = np.dtype([("x", "f4"), ("y", "f4")])
    ctx.state["tracks"] = file.create_dataset("tracks", (3,), dtype=h5py.vlen_dtype(point))
    for row in range(3):
        ctx.state["tracks"][row] = np.ones(row + 2, point)


def step(ctx: Context) -> None:
    ctx.output("lengths", [len(track) for track in ctx.state["tracks"][:]])
