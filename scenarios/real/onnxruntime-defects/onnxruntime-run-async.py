"""Makes a session, and waits for one asynchronous run of it."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

import numpy as np
import onnxruntime as ort
from relu_model import build

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state["model"] = build()


def step(ctx: Context) -> None:
    options = ort.SessionOptions()
    options.intra_op_num_threads = 2
    session = ort.InferenceSession(ctx.state["model"], options)
    done = threading.Event()
    session.run_async(None, {"x": np.ones(64, np.float32)}, lambda *_: done.set(), None)
    done.wait()
