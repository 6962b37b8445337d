"""Saves a JPEG 2000 image to a file that runs out of space."""

from __future__ import annotations

import contextlib
import random
from typing import TYPE_CHECKING

from full_disk import FullDisk
from PIL import Image

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    noise = random.Random(0).randbytes(32 * 32 * 3)
    ctx.state["image"] = Image.frombytes("RGB", (32, 32), noise)


def step(ctx: Context) -> None:
    with contextlib.suppress(OSError):
        ctx.state["image"].save(FullDisk(), "JPEG2000")
