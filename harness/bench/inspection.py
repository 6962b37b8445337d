"""The time to diagnose a process that gilroy did not start, and its core, beside pystack."""

from __future__ import annotations

import shutil
import sys
import time
from pathlib import Path

from measure import LIBRARIES, WORKLOADS, Bench, Failed, Missing, environment, spread

# Yama lets only an ancestor trace a process that has not asked for it.
HANG = """
import ctypes, runpy, sys
ctypes.CDLL(None).prctl(0x59616d61, ctypes.c_ulong(-1), 0, 0, 0)
if sys.argv[2] == "torch":
    import torch
runpy.run_path(sys.argv[1])["step"](None)
"""


def compare(bench: Bench, label: str, target: object, pystack_command: str) -> None:
    tools = bench.tools("pystack")

    def with_gilroy() -> float:
        shutil.rmtree(bench.folder / "out", ignore_errors=True)
        seconds = bench.timed([bench.build / "gilroy", "inspect", "--out", "out", target], statuses=(1,)).wall
        if len(bench.results()["findings"][0]["cycle"]) != 2:
            raise Failed("gilroy named no cycle")
        return seconds

    def with_pystack() -> float:
        start = time.monotonic()
        command = [sys.executable, "-m", "pystack", pystack_command, "--native", target]
        if "cycle.py" not in bench.output(command, {"PYTHONPATH": str(tools)}):
            raise Failed("pystack printed no stack")
        return time.monotonic() - start

    ours, theirs = bench.interleave(with_gilroy, with_pystack)
    bench.show(f"{label}: gilroy inspect", spread(ours))
    bench.show(f"  pystack {pystack_command} --native", spread(theirs))
    bench.show_ratio("  gilroy is this many times as fast", theirs, ours, least=1)


def hung(bench: Bench) -> None:
    def measure(part: str) -> None:
        python = environment(LIBRARIES[part]) if part in LIBRARIES else Path(sys.executable)
        formed = bench.folder / "formed"
        formed.write_text("")
        with bench.started([python, "-c", HANG, WORKLOADS / "cycle.py", part]) as process:
            while not formed.read_text() and process.poll() is None:
                time.sleep(0.01)
            compare(bench, f"{part}, live", process.pid, "remote")
            if not shutil.which("gcore"):
                raise Missing("gcore is not on PATH, so there is no core")
            bench.output(["gcore", process.pid])
        compare(bench, f"{part}, core", f"core.{process.pid}", "core")

    bench.for_each(["plain", "torch"], measure)
