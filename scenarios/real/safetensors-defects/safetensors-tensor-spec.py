"""Saves one array to bytes."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import safetensors.numpy

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    ctx.output("file", safetensors.numpy.save({"weight": np.arange(8.0)}))
