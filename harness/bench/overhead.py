"""What the probe costs a step. A round's figure is the fastest step of a few processes, in processor time."""

from __future__ import annotations

import sys
from pathlib import Path

from measure import LIBRARIES, ONE_THREAD, WORKLOADS, Bench, environment, plain, spread

STEPS = 30
PROCESSES = 3


def fastest_step(bench: Bench, command: list[object], **env: str) -> float:
    log = bench.folder / "step-times"
    log.write_text("")
    bench.output(command, {**ONE_THREAD, **env})
    return min(map(float, log.read_text().split()))


def compare_steps(bench: Bench, label: str, python: Path, workload: str, most: float) -> None:
    loop = plain(python, WORKLOADS / workload, STEPS)
    scenario = bench.scenario(workload, trials=1, steps=STEPS)
    samples = bench.interleave(
        lambda: fastest_step(bench, loop),
        lambda: fastest_step(bench, bench.gilroy(python, scenario)),
        lambda: fastest_step(bench, loop, PYTHONMALLOC="debug"),
        lambda: fastest_step(bench, loop, FORWARDING_HOOKS=str(bench.build / "forward-bench.so")),
        repeats=PROCESSES,
    )
    bare, guarded, debug, forwarded = (
        [min(side[at : at + PROCESSES]) for at in range(0, len(side), PROCESSES)] for side in samples
    )
    bench.show(f"{label}: a step with no gilroy", spread(bare))
    bench.show_ratio("  times that, with PYTHONMALLOC=debug", debug, bare)
    bench.show_ratio("  times that, with hooks that only forward", forwarded, bare)
    bench.show_ratio("  times that, under gilroy", guarded, bare, most=most)


def guard(bench: Bench) -> None:
    def measure(name: str) -> None:
        python = Path(sys.executable) if name == "default" else environment(name)
        version = bench.output([python, "-c", "import sys; print(sys.version.split()[0] + sys.abiflags)"])
        compare_steps(bench, f"Python {version.strip()}", python, "allocations.py", most=1.08)

    bench.for_each(["default", "python-3.14", "python-3.15", "python-3.14t"], measure)


def inference(bench: Bench) -> None:
    def measure(name: str) -> None:
        compare_steps(bench, LIBRARIES[name], environment(LIBRARIES[name]), f"{name}_inference.py", most=1.05)

    bench.for_each(LIBRARIES, measure)
