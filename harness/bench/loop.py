"""The baseline: a workload in a plain loop. Usage: loop.py WORKLOAD STEPS [SECONDS [THREADS]].

It fails where a step raises, or an output differs from its `expect=` or from its first value.
It imports little, since it also stands for the cost of a fresh process.
"""

from __future__ import annotations

import os
import runpy
import sys
import threading
import time


def content(value: object) -> bytes:
    to_bytes = getattr(value, "tobytes", None)
    return bytes(to_bytes()) if to_bytes else repr(value).encode()


class Context:
    def __init__(self, loop: Loop, thread: int) -> None:
        self.state, self.first_values, self.params = loop.state, loop.first_values, loop.cases[0]
        self.thread, self.iteration, self.seed = thread, 0, 1

    def output(self, name: str, value: object, expect: object = None) -> None:
        if expect is not None:
            assert __import__("numpy").allclose(value, expect), f"{name} is not as expected"
        now = content(value)
        assert self.first_values.setdefault((name, repr(self.params)), now) == now, f"{name} changed"

    def attrs(self, name: str, mapping: object) -> None:
        self.output(name, mapping)


class Loop:
    def __init__(self, path: str) -> None:
        sys.path.insert(0, os.path.dirname(path))
        self.workload = runpy.run_path(path)
        self.cases = self.workload.get("PARAMS", [{}])
        self.state: dict[object, object] = {}
        self.first_values: dict[tuple[str, str], bytes] = {}
        self.has_failed = False
        if "setup" in self.workload:
            self.workload["setup"](Context(self, 0))

    def run(self, thread: int, steps: float, seconds: float) -> None:
        """The clock starts once every case has run. One thread's failure stops the others."""
        ctx, deadline = Context(self, thread), float("inf")
        while ctx.iteration < steps and time.monotonic() < deadline and not self.has_failed:
            ctx.params = self.cases[ctx.iteration % len(self.cases)]
            try:
                self.workload["step"](ctx)
            except BaseException:
                self.has_failed = True
                raise
            ctx.iteration += 1
            if ctx.iteration == len(self.cases):
                deadline = time.monotonic() + seconds


def give_up(failure: threading.ExceptHookArgs) -> None:
    print(repr(failure.exc_value), flush=True)
    os._exit(1)


def main(path: str, steps: str, seconds: str = "inf", threads: str = "1") -> None:
    loop = Loop(path)
    if "FORWARDING_HOOKS" in os.environ:
        __import__("ctypes").PyDLL(os.environ["FORWARDING_HOOKS"]).forward_install()
    threading.excepthook = give_up
    # As under gilroy, steps run off the main thread, which gives them another arena of malloc.
    workers = [
        threading.Thread(target=loop.run, args=(number, float(steps), float(seconds)))
        for number in range(int(threads))
    ]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


if __name__ == "__main__":
    main(*sys.argv[1:])
