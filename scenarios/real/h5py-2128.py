"""Reads labels with h5py and numbers with PyTables, each thread from its own files. PyTables waits for HDF5's
lock holding the GIL, while h5py holds that lock and waits for the GIL."""

from __future__ import annotations

import os
import tempfile
from typing import TYPE_CHECKING

import h5py
import numpy as np
import tables

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    if ctx.thread not in ctx.state:
        labels, numbers = (os.path.join(tempfile.mkdtemp(), "data.h5") for _ in range(2))
        with h5py.File(labels, "w") as f:
            f["labels"] = [f"label {i}" for i in range(200)]
        with h5py.File(numbers, "w") as f:
            f["numbers"] = np.arange(200.0)
        ctx.state[ctx.thread] = labels, numbers
    labels, numbers = ctx.state[ctx.thread]
    with h5py.File(labels, "r") as f:
        ctx.output("last", f["labels"][...][-1])
    with tables.open_file(numbers, "r") as f:
        ctx.output("total", f.root.numbers.read().sum())
