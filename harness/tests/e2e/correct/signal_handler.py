"""Waits for its own signal handler, which only the main thread can run."""

import os
import queue
import signal
import threading

HANDLED, ONE_AT_A_TIME = queue.SimpleQueue(), threading.Lock()


def setup(ctx):
    signal.signal(signal.SIGUSR1, lambda *_: HANDLED.put(True))


def step(ctx):
    with ONE_AT_A_TIME:
        os.kill(os.getpid(), signal.SIGUSR1)
        HANDLED.get()
