"""Reads a dataset from an HDF5 file. h5py's global lock is not taken around fork(), so a child forked while
another thread reads inherits it locked, and waits for ever."""

from __future__ import annotations

import os
import tempfile
from typing import TYPE_CHECKING

import h5py
import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state["path"] = os.path.join(tempfile.mkdtemp(), "grid.h5")
    with h5py.File(ctx.state["path"], "w") as f:
        f["grid"] = np.arange(65536.0).reshape(256, 256)


def step(ctx: Context) -> None:
    with h5py.File(ctx.state["path"], "r") as f:
        ctx.output("total", f["grid"][...].sum())
