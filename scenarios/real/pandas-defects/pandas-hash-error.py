"""Hashes file names, of which one was not valid UTF-8."""

from __future__ import annotations

import contextlib
import os
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    names = [f"photo-{i}.jpg" for i in range(500)] + [os.fsdecode(b"caf\xe9.jpg")]
    ctx.state["names"] = np.array(names, dtype=object)


def step(ctx: Context) -> None:
    with contextlib.suppress(UnicodeEncodeError):
        pd.util.hash_array(ctx.state["names"], categorize=False)
