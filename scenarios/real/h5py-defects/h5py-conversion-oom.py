"""Writes and reads a file in memory."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING

import h5py
import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    with h5py.File(io.BytesIO(), "w") as file:
        file["labels"] = [f"l{i}" for i in range(50)]
        file.create_dataset("values", data=np.arange(900.0), compression="gzip")
        file.attrs["unit"] = "m"
        ctx.output("values", file["values"][::3])
        ctx.output("label", file["labels"][7])
