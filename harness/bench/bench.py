"""Measures gilroy beside its baselines. docs/performance.md gives the method."""

from __future__ import annotations

import argparse
import os
import signal
import sys
import tempfile
from pathlib import Path
from typing import Callable

import culprits
import first
import inspection
import latency
import overhead
import real
import scale
import server
import suite
import throughput
from measure import Bench, Failed, Missing

ROWS: dict[str, tuple[Callable[[Bench], None], str]] = {
    "guard": (overhead.guard, "The guard on allocation-heavy Python"),
    "inference": (overhead.inference, "The guard and idle fault hooks on inference"),
    "suite": (suite.numpy_tests, "NumPy's tests as an unchanged program"),
    "server": (server.requests, "A FastAPI server of all-MiniLM-L6-v2 under uvicorn"),
    "trials": (throughput.trials, "Short trials"),
    "sweep": (throughput.sweep, "Covering every allocation site of a PyTorch step"),
    "deadlock": (latency.deadlock, "From a cycle forming to its full report"),
    "inspect": (inspection.hung, "Diagnosing a hung process that gilroy did not start"),
    "jobs": (throughput.jobs, "Two jobs on single-threaded trials"),
    "compare": (latency.compare, "Comparing two 4096 x 4096 RGB float images"),
    "growth": (throughput.growth, "The supervisor at 10,000 and 100,000 trials"),
    "scale": (scale.supervisor, "The supervisor with ten times as much of each thing"),
    "leak": (culprits.leak, "From a workload to its leak's culprit"),
    "unwritten": (culprits.unwritten, "From a workload to the block that it reads unwritten"),
    "first": (first.against_pytest, "Until --fail-fast exits, beside pytest-run-parallel"),
    "race": (first.against_helgrind, "Until a race is named, beside Helgrind"),
    "real": (real.cases, "Real cases, as bare workloads under the built-in plan"),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)}, or ROW:PART")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    for row in arguments.rows:
        if row.partition(":")[0] not in ROWS:
            parser.error(f"there is no row {row}; choose among {', '.join(ROWS)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def main() -> int:
    """Exits with 1 where a target is missed or a measurement fails."""
    arguments = parse_arguments()
    # As an exception, which ends whatever is being measured.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(f"Rounds: {arguments.rounds}, interleaved. Figures are medians, with [least, most].", flush=True)
    status = 0
    for row in arguments.rows or ROWS:
        name, _, part = row.partition(":")
        measure, title = ROWS[name]
        print(f"\n{name}: {title} (load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores)", flush=True)
        with tempfile.TemporaryDirectory(prefix="gilroy-bench-") as folder:
            bench = Bench(arguments.build.resolve(), Path(folder), arguments.rounds, part)
            try:
                measure(bench)
            except Missing as reason:
                print(f"  not measured: {reason}")
            except Failed as reason:
                print(f"  FAILED: {reason}")
                status = 1
            status |= bench.missed
    return status


if __name__ == "__main__":
    sys.exit(main())
