"""Reads rows that each hold a different number of region references."""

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
    image = file.create_dataset("image", data=np.arange(100))
    ctx.state["regions"] = file.create_dataset("regions", (1,), dtype=h5py.vlen_dtype(h5py.regionref_dtype))
    ctx.state["regions"][0] = np.array([image.regionref[:5], image.regionref[5:]], h5py.regionref_dtype)


def step(ctx: Context) -> None:
    ctx.output("count", len(ctx.state["regions"][0]))
