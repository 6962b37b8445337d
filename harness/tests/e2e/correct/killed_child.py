"""Starts a Python that waits for ever, and kills it."""

import subprocess
import sys

WAIT = "import threading; print(flush=True); threading.Event().wait()"


def step(ctx):
    child = subprocess.Popen([sys.executable, "-S", "-c", WAIT], stdout=subprocess.PIPE)
    try:
        child.stdout.readline()
    finally:
        child.kill()
        child.communicate()
