"""Usage: without_gilroy.py WORKLOAD

Fails each early allocation of a step in turn, through the test hook of CPython, and prints the harm.
"""

import _testcapi
import os
import re
import runpy
import signal
import sys
import threading
from types import SimpleNamespace

ALLOCATIONS = 1500


def strike(step, ctx, number):
    _testcapi.set_nomemory(number, number + 1)
    try:
        step(ctx)
    except SystemError as error:
        _testcapi.remove_mem_hooks()
        print("SystemError:", re.sub(r"0x\w+", "", str(error)), flush=True)
    finally:
        os._exit(0)


def main():
    workload = runpy.run_path(sys.argv[1])
    params = workload.get("PARAMS", [{}])[0]
    ctx = SimpleNamespace(params=params, thread=0, iteration=0, state={}, output=lambda *_, **__: None)
    for number in range(ALLOCATIONS):
        if os.fork() == 0:
            signal.alarm(1)
            threading.Thread(target=strike, args=(workload["step"], ctx, number)).start()
            threading.Event().wait()
        if os.waitstatus_to_exitcode(os.wait()[1]) == -signal.SIGSEGV:
            print("segmentation fault", flush=True)


main()
