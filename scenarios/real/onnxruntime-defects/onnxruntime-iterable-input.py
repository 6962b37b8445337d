"""Feeds a batch as a tuple of arrays, which is refused."""

from __future__ import annotations

import contextlib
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
    with contextlib.suppress(RuntimeError):
        ctx.state["session"].run(None, {"x": (np.ones(1024, np.float32), np.ones(1024, np.float32))})
