"""How many trials gilroy gets through, and whether that lasts."""

from __future__ import annotations

import os
import sys
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Callable, Iterator, NamedTuple

from measure import LIBRARIES, WORKLOADS, Bench, Failed, Missing, Times, duration, environment, plain, spread

SHORT_TRIALS = 300
JOBS_TRIALS = 200
FEW_TRIALS, MANY_TRIALS = 10_000, 100_000
MIB = 1 << 20


def show_speed_up(bench: Bench, slow: list[Times], fast: list[Times], least: float) -> None:
    bench.show_ratio("  times as fast", [t.wall for t in slow], [t.wall for t in fast], least=least)
    bench.show_ratio("  times as fast, in processor time", [t.cpu for t in slow], [t.cpu for t in fast])


def trials(bench: Bench) -> None:
    def measure(name: str) -> None:
        python, workload = environment(LIBRARIES[name]), f"{name}_step.py"

        def run(count: int) -> Times:
            return bench.timed(bench.gilroy(python, bench.scenario(workload, trials=count, steps=1)))

        fresh, start_up, whole = bench.interleave(
            lambda: bench.timed(plain(python, WORKLOADS / workload, 1)),
            lambda: run(2),
            lambda: run(2 + SHORT_TRIALS),
        )
        each = [
            Times((long.wall - short.wall) / SHORT_TRIALS, (long.cpu - short.cpu) / SHORT_TRIALS)
            for long, short in zip(whole, start_up)
        ]
        bench.show(f"{LIBRARIES[name]}: a fresh process", spread([t.wall for t in fresh]))
        bench.show("  a further trial", spread([t.wall for t in each]))
        show_speed_up(bench, fresh, each, least=100 if name == "torch" else 20)

    bench.for_each(LIBRARIES, measure)


def sweep(bench: Bench) -> None:
    python = environment(LIBRARIES["torch"])
    scenario = bench.scenario("torch_step.py", oom={"allocator": "malloc", "mode": "sweep"})
    fresh, swept = bench.interleave(
        lambda: bench.timed(plain(python, WORKLOADS / "torch_step.py", 1)),
        lambda: bench.timed(bench.gilroy(python, scenario), statuses=(0, 1)),
    )
    allocations, sites, covered = (
        sum(phase[key] for phase in bench.results()["sweeps"]) for key in ("allocations", "sites", "covered")
    )
    each = [Times(t.wall * allocations, t.cpu * allocations) for t in fresh]
    bench.show("call sites covered", f"{covered} of {sites}", bench.judge(covered == sites, "every one"))
    bench.show(f"one fresh process, times {allocations} allocations", spread([t.wall for t in each]))
    bench.show(
        f"the sweep, with its {len(bench.results()['findings'])} findings", spread([t.wall for t in swept])
    )
    show_speed_up(bench, each, swept, least=150)


def jobs(bench: Bench) -> None:
    if len(os.sched_getaffinity(0)) < 2:
        raise Missing("it needs two cores")
    python = Path(sys.executable)
    scenario = bench.scenario("allocations.py", trials=JOBS_TRIALS, steps=3)
    one, two = bench.interleave(
        lambda: bench.timed(bench.gilroy(python, "--jobs", 1, scenario)),
        lambda: bench.timed(bench.gilroy(python, "--jobs", 2, scenario)),
    )
    bench.show(f"{JOBS_TRIALS} trials, --jobs 1", spread([t.wall for t in one]))
    bench.show(f"{JOBS_TRIALS} trials, --jobs 2", spread([t.wall for t in two]))
    bench.show_ratio("  cores that --jobs 1 used", [t.cpu for t in one], [t.wall for t in one])
    bench.show_ratio("  cores that --jobs 2 used", [t.cpu for t in two], [t.wall for t in two])
    bench.show_ratio("  times as fast", [t.wall for t in one], [t.wall for t in two], least=1.8)


class Reading(NamedTuple):
    trials: int
    times: Times
    resident: int
    peak: int
    files: int


def read_supervisor(pid: int, count: int) -> Reading:
    folder = Path(f"/proc/{pid}")
    status = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
    resident, peak = (1024 * int(status[key].split()[0]) for key in ("VmRSS", "VmHWM"))
    cpu = sum(int(path.read_text().split()[0]) for path in folder.glob("task/*/schedstat")) * 1e-9
    return Reading(count, Times(time.monotonic(), cpu), resident, peak, len(os.listdir(folder / "fd")))


@contextmanager
def endless_run(bench: Bench, name: str) -> Iterator[Callable[[int], Reading]]:
    """Gives a function that waits for the next saved summary with at least so many trials."""
    own = replace(bench, folder=bench.folder / name)
    own.folder.mkdir()
    scenario = own.scenario("nothing.py", trials=10**9, steps=1)
    with own.started(own.gilroy(Path(sys.executable), scenario), quiet=True) as process:

        def reach(count: int) -> Reading:
            count = max(count, own.results()["trials"] + 1)
            while (done := own.results()["trials"]) < count:
                if process.poll() is not None:
                    raise Failed(f"the run ended early, with status {process.returncode}")
                time.sleep(0.02)
            return read_supervisor(process.pid, done)

        yield reach


def growth(bench: Bench) -> None:
    """A second run goes through its first trials beside the first one's last, so both meet the same load."""
    with endless_run(bench, "old") as old:
        old(MANY_TRIALS - FEW_TRIALS)
        with endless_run(bench, "young") as young:
            starts = young(FEW_TRIALS // 2), old(0)
            ends = young(FEW_TRIALS), old(MANY_TRIALS)
    each = [
        Times(*((b - a) / (end.trials - start.trials) for a, b in zip(start.times, end.times)))
        for start, end in zip(starts, ends)
    ]
    for end, times in zip(ends, each):
        bench.show(
            f"at {end.trials:,} trials",
            f"{end.resident / MIB:.1f} MiB, {end.files} files, {duration(times.wall)} a trial, "
            f"{duration(times.cpu)} of it the supervisor's",
        )
    few, many = ends
    # A reading may catch a trial's files open.
    steady = many.resident <= few.resident + MIB and many.files <= few.files + 3
    slowdown = each[1].cpu / each[0].cpu
    bench.show(
        "memory gained", f"{(many.resident - few.resident) // 1024} KiB", bench.judge(steady, "no growth")
    )
    bench.show("times the time a trial", f"{slowdown:.2f}", bench.judge(slowdown <= 1.1, "no growth"))
    bench.show("peak memory", f"{many.peak / MIB:.1f} MiB", bench.judge(many.peak < 64 * MIB, "under 64 MiB"))
