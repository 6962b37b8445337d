"""Reads labels as NumPy's variable-width strings."""

from __future__ import annotations

import os
import tempfile
from typing import TYPE_CHECKING

import h5py

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    file = h5py.File(os.path.join(tempfile.mkdtemp(), "data.h5"), "w")
    ctx.state["labels"] = file.create_dataset("labels", data=["cat", "dog"], dtype=h5py.string_dtype())


def step(ctx: Context) -> None:
    ctx.output("labels", ctx.state["labels"].astype("T")[:].tolist())
