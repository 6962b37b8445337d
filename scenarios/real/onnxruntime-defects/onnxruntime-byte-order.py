"""Feeds a session a big-endian array, as read from a FITS or NetCDF file."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import onnxruntime as ort
from relu_model import build

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    ctx.state["session"] = ort.InferenceSession(build(), options)


def step(ctx: Context) -> None:
    x = np.arange(-4, 4, dtype=">f4")
    ctx.output("relu", ctx.state["session"].run(None, {"x": x})[0], expect=np.maximum(x, 0))
