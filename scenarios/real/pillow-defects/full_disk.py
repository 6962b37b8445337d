"""A file that runs out of space."""

from __future__ import annotations

import errno
import io
from typing import Any


class FullDisk(io.BytesIO):
    """Takes the first kilobyte."""

    def write(self, data: Any) -> int:
        if self.tell() + len(data) > 1024:
            raise OSError(errno.ENOSPC, "No space left on device")
        return super().write(data)
