"""Passes an array through an OrtValue, and takes it back by DLPack."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import onnxruntime as ort

if TYPE_CHECKING:
    from gilroy import Context


def export() -> np.ndarray:
    return np.from_dlpack(ort.OrtValue.ortvalue_from_numpy(np.arange(4096, dtype=np.float32)))


def step(ctx: Context) -> None:
    ctx.output("exported", export())
