"""How many trials gilroy gets through, and whether that lasts."""

from __future__ import annotations

import os
import statistics
import sys
import time
from pathlib import Path
from typing import NamedTuple

from measure import LIBRARIES, WORKLOADS, Bench, Failed, Missing, Times, duration, environment, plain, spread

SHORT_TRIALS = 300
JOBS_TRIALS = 200
GROWTH_MARKS = (10_000, 100_000)
GROWTH_WINDOW = 5_000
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
        show_speed_up(bench, fresh, each, least=20)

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
    show_speed_up(bench, each, swept, least=100)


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


def read_long_run(bench: Bench) -> list[Reading]:
    """Takes a reading each time that the run saves its summary."""
    scenario = bench.scenario("nothing.py", trials=10 * GROWTH_MARKS[-1], steps=1)
    readings: list[Reading] = []
    with bench.started(bench.gilroy(Path(sys.executable), scenario), quiet=True) as process:
        while not readings or readings[-1].trials < GROWTH_MARKS[-1]:
            if process.poll() is not None:
                raise Failed(f"the run ended early, with status {process.returncode}")
            count = bench.results()["trials"]
            if not readings or count > readings[-1].trials:
                readings.append(read_supervisor(process.pid, count))
            time.sleep(0.02)
    return readings


def growth(bench: Bench) -> None:
    readings, figures = read_long_run(bench), []
    for mark in GROWTH_MARKS:
        end = next(at for at, reading in enumerate(readings) if reading.trials >= mark)
        start = max(at for at, reading in enumerate(readings) if reading.trials <= mark - GROWTH_WINDOW)
        first, last = readings[start], readings[end]
        wall, cpu = ((b - a) / (last.trials - first.trials) for a, b in zip(first.times, last.times))
        files = statistics.median_low(reading.files for reading in readings[start : end + 1])
        figures.append((last.resident, files, cpu))
        bench.show(
            f"at {mark:,} trials",
            f"{last.resident / MIB:.1f} MiB, {files} files, {duration(wall)} a trial, "
            f"{duration(cpu)} of it the supervisor's",
        )
    (memory, files, cpu), (later_memory, later_files, later_cpu) = figures
    steady = later_memory <= memory + MIB and later_files <= files + 1 and later_cpu <= 1.25 * cpu
    bench.show("growth", f"{(later_memory - memory) // 1024} KiB", bench.judge(steady, "none, within noise"))
    peak = readings[-1].peak
    bench.show("peak memory", f"{peak / MIB:.1f} MiB", bench.judge(peak < 64 * MIB, "under 64 MiB"))
