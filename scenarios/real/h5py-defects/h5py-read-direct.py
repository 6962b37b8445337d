"""Reads labels again and again into one array of objects."""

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
    labels = [f"the label of sample {i}" for i in range(50)]
    ctx.state["labels"] = file.create_dataset("labels", data=labels, dtype=h5py.string_dtype())
    ctx.state["batch"] = np.empty(len(labels), h5py.string_dtype())


def step(ctx: Context) -> None:
    ctx.state["labels"].read_direct(ctx.state["batch"])
    ctx.output("last", ctx.state["batch"][-1])
