"""Feeds a daemon thread that the import starts."""

import queue
import threading

JOBS = queue.Queue()


def serve():
    while True:
        JOBS.get().set()


threading.Thread(target=serve, daemon=True).start()


def step(ctx):
    done = threading.Event()
    JOBS.put(done)
    done.wait()
