"""Asks for the fill value of a dataset of strings."""

from __future__ import annotations

import os
import tempfile
from typing import TYPE_CHECKING

import h5py

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    file = h5py.File(os.path.join(tempfile.mkdtemp(), "data.h5"), "w")
    ctx.state["labels"] = file.create_dataset("labels", (4,), h5py.string_dtype(), fillvalue="not labelled")


def step(ctx: Context) -> None:
    ctx.output("fill", ctx.state["labels"].fillvalue)
