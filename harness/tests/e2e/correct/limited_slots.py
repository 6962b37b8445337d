"""Lets two threads at a time into a section."""

import os
import threading

SLOTS = threading.BoundedSemaphore(2)


def step(_ctx):
    with SLOTS:
        os.sched_yield()
