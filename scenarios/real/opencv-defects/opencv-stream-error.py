"""Opens a video from a stream whose connection drops."""

from __future__ import annotations

import contextlib
import io
from typing import TYPE_CHECKING

import cv2

if TYPE_CHECKING:
    from gilroy import Context


class Dropped(io.BytesIO):
    def read(self, size: int | None = -1) -> bytes:
        raise ConnectionResetError


def step(ctx: Context) -> None:
    stream = Dropped()
    with contextlib.suppress(ConnectionResetError, cv2.error):
        cv2.VideoCapture(stream, cv2.CAP_FFMPEG, [])
