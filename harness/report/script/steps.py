import faulthandler
import os
import sys
import threading
import time
import traceback

from driver import SETTINGS, set_up, step

SECONDS, PATIENCE = 60, 20


def take_steps(thread: int, deadline: float) -> None:
    iteration = 0
    try:
        while time.monotonic() < deadline:
            step(iteration, thread)
            iteration += 1
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def main() -> None:
    """Takes steps in plain threads, until something goes wrong or a minute has passed."""
    set_up()
    sys.setswitchinterval(1e-6)
    faulthandler.dump_traceback_later(SECONDS + PATIENCE, exit=True)
    deadline = time.monotonic() + SECONDS
    for thread in range(SETTINGS["threads"]):
        threading.Thread(target=take_steps, args=(thread, deadline)).start()


main()
