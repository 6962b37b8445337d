"""Whether the supervisor's own time and memory grow faster than what it is given."""

from __future__ import annotations

import os
import shutil
import sys
import time
from pathlib import Path
from typing import Callable, NamedTuple, Sequence

from measure import Bench, Failed, spread

FACTOR = 10
MIB = 1 << 20
PYTHON = Path(sys.executable)


class Cost(NamedTuple):
    seconds: float
    peak: float


def cost_of(bench: Bench, command: Sequence[object], env: dict[str, str]) -> Cost:
    """Of the supervisor's own process, without its trials."""
    with bench.started(command, env, quiet=True) as process:
        peak = 0
        while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG):
            status = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()
            peak = 1024 * int(status[0]) if status else peak
            time.sleep(0.002)
        # What clock_getcpuclockid gives, which Python lacks.
        seconds = time.clock_gettime(~process.pid << 3 | 2)
        if process.wait() not in (0, 1):
            raise Failed(f"{' '.join(map(str, command))} exited with {process.returncode}")
    return Cost(seconds, peak)


def workload(bench: Bench, text: str) -> Path:
    (bench.folder / "scaled.py").write_text(text)
    path = bench.folder / "scaled.yaml"
    path.write_text("workload: scaled.py\n")
    return path


def suite(bench: Bench, count: int, body: str, *options: object) -> Cost:
    (bench.folder / "test_scaled.py").write_text(
        "".join(f"def test_{n}():\n    {body}\n" for n in range(count))
    )
    command = bench.gilroy(PYTHON, *options, "--", "-m", "pytest", "--tb=line", "test_scaled.py")
    return cost_of(bench, command, {"PYTHONPATH": str(bench.tools("pytest"))})


def cases(bench: Bench, count: int) -> Cost:
    text = f"PARAMS = [{{'n': n}} for n in range({count})]\ndef step(ctx): ctx.output('n', ctx.params['n'])\n"
    return cost_of(bench, bench.gilroy(PYTHON, workload(bench, text)), {})


def outputs(bench: Bench, count: int) -> Cost:
    text = f"def step(ctx):\n    for n in range({count}): ctx.output(f'n{{n}}', n)\n"
    return cost_of(bench, bench.gilroy(PYTHON, "--trials", 3, workload(bench, text)), {})


def history(bench: Bench, count: int) -> Cost:
    """One more run, with a finding that all the earlier ones had too."""
    scenario, kept = workload(bench, "def step(ctx): 1 / 0\n"), bench.folder / f"history-{count}.db"

    def run(file: Path) -> list[object]:
        return bench.gilroy(PYTHON, "--trials", 1, "--history", file, scenario)

    for _ in range(0 if kept.exists() else count):
        bench.output(run(kept), statuses=(1,))
    return cost_of(bench, run(Path(shutil.copy(kept, bench.folder / "history.db"))), {})


DIMENSIONS: dict[str, tuple[int, Callable[[Bench, int], Cost]]] = {
    "cases": (20, cases),
    "outputs": (400, outputs),
    "findings": (30, lambda bench, count: suite(bench, count, "assert False")),
    "tests": (500, lambda bench, count: suite(bench, count, "pass")),
    "planned-tests": (40, lambda bench, count: suite(bench, count, "pass", "--plan", "--trials", 1)),
    "history": (20, history),
}


def supervisor(bench: Bench) -> None:
    def measure(name: str) -> None:
        count, run = DIMENSIONS[name]
        few, many = bench.interleave(lambda: run(bench, count), lambda: run(bench, FACTOR * count))
        for size, costs in ((count, few), (FACTOR * count, many)):
            peak = max(cost.peak for cost in costs) / MIB
            bench.show(f"{name}: {size}", f"{spread([cost.seconds for cost in costs])}, {peak:.1f} MiB")
        for what, column in (("time", 0), ("memory", 1)):
            bench.show_ratio(
                f"  times the {what}", [c[column] for c in many], [c[column] for c in few], most=FACTOR
            )

    bench.for_each(DIMENSIONS, measure)
