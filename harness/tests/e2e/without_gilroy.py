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


def strike(step, ctx, number, parked):
    parked.acquire()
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
            # The failure is for the step, so this thread keeps the GIL until it has no more to allocate.
            sys.setswitchinterval(10)
            parked = threading.Lock()
            parked.acquire()
            threading.Thread(target=strike, args=(workload["step"], ctx, number, parked)).start()
            parked.release()
            while True:
                signal.pause()
        if os.waitstatus_to_exitcode(os.wait()[1]) == -signal.SIGSEGV:
            print("segmentation fault", flush=True)


main()
