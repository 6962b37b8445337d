"""Waits for a lock until a signal ends the wait."""

import contextlib
import signal
import threading


def give_up(*_):
    raise TimeoutError


signal.signal(signal.SIGALRM, give_up)
with contextlib.suppress(TimeoutError):
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    threading.Event().wait()
