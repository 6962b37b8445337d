"""Whether the built-in plan catches each real case, with a new seed for each round."""

from __future__ import annotations

import signal
import time

from cases import Case, read_cases
from measure import Bench, spread


def time_to_catch(bench: Bench, case: Case, seed: int) -> float | None:
    """Until the bug is in the summary. None where the plan ends without it."""
    start = time.monotonic()
    with bench.started(bench.gilroy(case.python, case.workload, seed=seed), case.env, quiet=True) as process:
        while True:
            over, seconds = process.poll() is not None, time.monotonic() - start
            found = any(map(case.is_shown_by, bench.results()["findings"]))
            if found or over:
                process.send_signal(signal.SIGINT)
                process.wait()
                return seconds if found else None
            time.sleep(0.05)


def cases(bench: Bench) -> None:
    known = read_cases()

    def measure(name: str) -> None:
        times = [time_to_catch(bench, known[name], seed) for seed in range(1, bench.rounds + 1)]
        caught = [seconds for seconds in times if seconds]
        verdict = bench.judge(len(caught) == len(times), f"caught with {len(caught)} of {len(times)} seeds")
        bench.show(name, spread(caught) if caught else "-", verdict)

    bench.for_each(known, measure)
