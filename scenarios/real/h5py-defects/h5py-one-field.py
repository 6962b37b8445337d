"""Reads the numeric field of records that also have a variable-length name."""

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
    record = np.dtype([("name", h5py.string_dtype()), ("score", "i4")])
    rows = np.array([(f"the name of sample {i}", i) for i in range(50)], record)
    ctx.state["table"] = file.create_dataset("table", data=rows)


def step(ctx: Context) -> None:
    ctx.output("scores", ctx.state["table"]["score"])
