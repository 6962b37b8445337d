"""Logs the processor time of a step's work, the same way with and without gilroy."""

from __future__ import annotations

import time
from contextlib import contextmanager
from typing import Iterator


@contextmanager
def stopwatch() -> Iterator[None]:
    start = time.thread_time()
    yield
    seconds = time.thread_time() - start
    with open("step-times", "a") as log:
        print(seconds, file=log)
