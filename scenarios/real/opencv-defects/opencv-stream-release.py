"""Decodes a frame of a video in memory, and releases the capture."""

from __future__ import annotations

import io
import os
import tempfile
from typing import TYPE_CHECKING

import cv2
import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    path = os.path.join(tempfile.mkdtemp(), "clip.avi")
    writer = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"MJPG"), 10, (32, 32))
    for shade in range(4):
        writer.write(np.full((32, 32, 3), 60 * shade, np.uint8))
    writer.release()
    with open(path, "rb") as file:
        ctx.state["clip"] = file.read()


def step(ctx: Context) -> None:
    capture = cv2.VideoCapture(io.BytesIO(ctx.state["clip"]), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    ctx.output("frame", capture.read()[1])
    capture.release()
