"""Takes a workload's steps in plain threads, until something goes wrong or a minute has passed."""

from __future__ import annotations

import asyncio
import faulthandler
import inspect
import os
import runpy
import subprocess
import sys
import threading
import time
import traceback
from contextlib import closing
from types import SimpleNamespace
from typing import Any

SETTINGS: dict[str, Any] = {}
SECONDS, PATIENCE = 60, 20

sys.path.insert(0, os.path.dirname(SETTINGS["workload"]))
workload = runpy.run_path(SETTINGS["workload"])
cases = SETTINGS["cases"] or workload.get("PARAMS") or [{}]
order = SETTINGS["order"] or list(range(len(cases)))
state: dict[Any, Any] = {}
references: dict[int, str] = {}
state_loop: list[asyncio.AbstractEventLoop] = []
loop_turn = threading.Lock()


def spell(value: Any) -> str:
    if isinstance(value, dict):
        return repr({key: spell(item) for key, item in value.items()})
    if isinstance(value, (list, tuple)):
        return repr([spell(item) for item in value])
    return repr(value.tolist() if hasattr(value, "tolist") else value)


def context(thread: int, iteration: int, case: int) -> SimpleNamespace:
    def output(name: str, value: Any, expect: Any = None) -> None:
        if name != SETTINGS["output"]:
            return
        got = spell(value)
        if sys.argv[1:]:
            print("\n" + got, flush=True)
            os._exit(0)
        right = spell(expect) if SETTINGS["has_expect"] else references.get(case, got)
        if got == right:
            return
        at = max(next((at for at, pair in enumerate(zip(got, right)) if pair[0] != pair[1]), 0) - 30, 0)
        raise AssertionError(f"{name} has ...{got[at : at + 80]}, and not ...{right[at : at + 80]}")

    return SimpleNamespace(
        state=state,
        thread=thread,
        iteration=iteration,
        seed=SETTINGS["seed"],
        params=cases[case],
        output=output,
        attrs=lambda name, mapping: None,
    )


def call(name: str, ctx: SimpleNamespace) -> None:
    result = workload[name](ctx)
    if inspect.isawaitable(result):
        # After an asynchronous setup, all threads take turns on its loop.
        if name == "setup":
            state_loop.append(asyncio.new_event_loop())
        loop = state_loop[0] if state_loop else asyncio.new_event_loop()
        with loop_turn if state_loop else closing(loop):
            loop.run_until_complete(result)


def take_steps(thread: int, deadline: float) -> None:
    iteration = 0
    try:
        while time.monotonic() < deadline:
            call("step", context(thread, iteration, order[iteration % len(order)]))
            iteration += 1
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def main() -> None:
    """Given a case's number, it only prints what that case gives in a process of its own."""
    faulthandler.enable()
    first = int(sys.argv[1]) if sys.argv[1:] else order[0]
    for case in set(order) if SETTINGS["output"] and not (SETTINGS["has_expect"] or sys.argv[1:]) else ():
        printed = subprocess.check_output([sys.executable, __file__, str(case)], text=True)
        references[case] = printed.splitlines()[-1]
    if "setup" in workload:
        call("setup", context(0, 0, first))
    if sys.argv[1:]:
        call("step", context(0, 0, first))
        return
    sys.setswitchinterval(1e-6)
    faulthandler.dump_traceback_later(SECONDS + PATIENCE, exit=True)
    deadline = time.monotonic() + SECONDS
    for thread in range(SETTINGS["threads"]):
        threading.Thread(target=take_steps, args=(thread, deadline)).start()


main()
