"""Calls a workload, and checks the output that went wrong. Each script begins with this."""

from __future__ import annotations

import asyncio
import cmath
import faulthandler
import inspect
import os
import pickle
import runpy
import subprocess
import sys
import tempfile
import threading
from contextlib import closing
from types import SimpleNamespace
from typing import Any

SETTINGS: dict[str, Any] = {}

sys.path.insert(0, os.path.dirname(SETTINGS["workload"]))
workload = runpy.run_path(SETTINGS["workload"])
cases = SETTINGS["cases"] or workload.get("PARAMS") or [{}]
order = SETTINGS["order"] or list(range(len(cases)))
state: dict[Any, Any] = {}
references: dict[tuple[int, str], list[Any]] = {}
state_loop: list[asyncio.AbstractEventLoop] = []
loop_turn = threading.Lock()


def flatten(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return flatten(list(value.items()))
    if isinstance(value, (list, tuple)):
        return [leaf for item in value for leaf in flatten(item)]
    if hasattr(value, "tolist"):
        return flatten(value.tolist())
    return [value if isinstance(value, (int, float, complex)) else repr(value)]


def is_right(got: Any, right: Any) -> bool:
    if not isinstance(got, (float, complex)) or isinstance(right, str):
        return bool(got == right)
    is_close = abs(got - right) <= SETTINGS["atol"] + SETTINGS["rtol"] * abs(right)
    return got == right or (is_close and cmath.isfinite(right)) or (cmath.isnan(got) and cmath.isnan(right))


def compare(name: str, got: list[Any], right: list[Any]) -> None:
    assert len(got) == len(right), f"{name} has {len(got)} values, and not {len(right)}"
    for at, pair in enumerate(zip(got, right)):
        assert is_right(*pair), f"{name} has {pair[0]!s:.80} at {at}, and not {pair[1]!s:.80}"


def context(thread: int, iteration: int, case: int) -> SimpleNamespace:
    def output(name: str, value: Any, expect: Any = None) -> None:
        # The name of a leaf begins with its result's.
        if not f"{SETTINGS['output']}.".startswith((f"{name}.", f"{name}[")):
            return
        got = flatten(value)
        compare(
            name, got, flatten(expect) if SETTINGS["has_expect"] else references.setdefault((case, name), got)
        )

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


def step(iteration: int, thread: int = 0) -> None:
    call("step", context(thread, iteration, order[iteration % len(order)]))


def set_up() -> None:
    """Given a case's number and a file, it only saves what that case gives in a process of its own."""
    faulthandler.enable()
    first = int(sys.argv[1]) if sys.argv[1:] else order[0]
    for case in set(order) if SETTINGS["output"] and not (SETTINGS["has_expect"] or sys.argv[1:]) else ():
        with tempfile.NamedTemporaryFile() as saved:
            subprocess.check_call([sys.executable, sys.argv[0], str(case), saved.name])
            references.update(pickle.load(saved))
    if "setup" in workload:
        call("setup", context(0, 0, first))
    if sys.argv[1:]:
        call("step", context(0, 0, first))
        with open(sys.argv[2], "wb") as file:
            pickle.dump(references, file)
        os._exit(0)
