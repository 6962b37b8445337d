"""Waits for a lock that it holds itself, which another thread releases."""

import threading


def step(_ctx):
    baton = threading.Lock()
    baton.acquire()
    helper = threading.Thread(target=baton.release)
    helper.start()
    baton.acquire()
    helper.join()
