"""Reads from a file that stays open, as a loader's background thread does."""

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
    ctx.state["grid"] = file.create_dataset("grid", data=np.arange(65536.0), compression="gzip")


def step(ctx: Context) -> None:
    ctx.output("total", ctx.state["grid"][...].sum())
