"""Waits for a mutex while holding the GIL, which the mutex's owner needs. Logs when that began."""

from __future__ import annotations

import ctypes
import os
import threading
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    lock, mutex, owned = (
        ctypes.PyDLL(None).pthread_mutex_lock,
        ctypes.create_string_buffer(64),
        threading.Event(),
    )

    def own() -> None:
        lock(mutex)
        owned.set()
        while True:
            pass

    threading.Thread(target=own, daemon=True).start()
    owned.wait()
    # These calls keep the GIL, so the time that is written is the cycle's own.
    log, write = os.open("formed", os.O_WRONLY | os.O_CREAT | os.O_APPEND), ctypes.PyDLL(None).write
    now = f"{time.monotonic()}\n".encode()
    write(log, now, len(now))
    lock(mutex)
