"""Ends while a daemon thread waits and another works."""

import threading

started = threading.Event()


def work():
    while True:
        started.set()


threading.Thread(target=threading.Event().wait, daemon=True).start()
threading.Thread(target=work, daemon=True).start()
started.wait()
