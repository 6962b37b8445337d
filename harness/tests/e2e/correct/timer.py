"""Waits, with no time limit, for a timer."""

import threading


def step(ctx):
    fired = threading.Event()
    threading.Timer(0.05, fired.set).start()
    fired.wait()
