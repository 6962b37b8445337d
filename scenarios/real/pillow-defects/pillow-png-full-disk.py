"""Saves a PNG image to a file that runs out of space."""

from __future__ import annotations

import contextlib
import random
from typing import TYPE_CHECKING

from full_disk import FullDisk
from PIL import Image

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    noise = random.Random(0).randbytes(192 * 192 * 3)
    ctx.state["image"] = Image.frombytes("RGB", (192, 192), noise)


def step(ctx: Context) -> None:
    with contextlib.suppress(OSError):
        ctx.state["image"].save(FullDisk(), "PNG")
