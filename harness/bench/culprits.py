"""The time to the culprit of a leak, and of unwritten memory, beside the tools made for each."""

from __future__ import annotations

import shutil

from measure import ROOT, Bench, Failed, Missing, environment, plain, spread

REAL = ROOT / "scenarios/real"


def leak(bench: Bench) -> None:
    python, workload = environment("numpy-2.5"), REAL / "scipy-dopri5.py"
    tools = bench.tools("memray", python=python)
    steps: list[int] = []

    def with_gilroy() -> float:
        command = bench.gilroy(python, "--only", "leaks", "--fail-on", "leak", "--fail-fast", workload)
        seconds = bench.timed(command, statuses=(1,)).wall
        (finding,) = bench.results()["findings"]
        if finding["culprit"]["function"] != "dopri5_wrap":
            raise Failed(f"gilroy said: {finding['title']}")
        steps.append(finding["leak"]["steps"][-1])
        return seconds

    def with_memray() -> float:
        """For as many steps as gilroy took. Its leak report needs Python's allocator traced."""
        memray = ["env", f"PYTHONPATH={tools}", python, "-m", "memray"]
        record = [*memray, "run", "--native", "--trace-python-allocators", "--force", "-o", "trace.bin"]
        seconds = bench.timed([*record, *plain(python, workload, steps[-1])[1:]]).wall
        return seconds + bench.timed([*memray, "flamegraph", "--leaks", "--force", "trace.bin"]).wall

    ours, theirs = bench.interleave(with_gilroy, with_memray)
    bench.show("gilroy", spread(ours))
    bench.show(f"memray, native, {steps[-1]} steps", spread(theirs))
    bench.show_ratio("times as fast", theirs, ours, least=1)


def unwritten(bench: Bench) -> None:
    python, workload = environment("torch-1.12"), REAL / "pytorch-80588.py"
    if not shutil.which("valgrind"):
        raise Missing("valgrind is not on PATH")

    def with_gilroy() -> float:
        seconds = bench.timed(
            bench.gilroy(python, "--only", "fills", "--fail-fast", workload), statuses=(1,)
        ).wall
        if not bench.results()["findings"][0]["culprit"]:
            raise Failed("gilroy named no culprit")
        return seconds

    def with_memcheck() -> float:
        """Two steps, since it reports a value only once that is compared."""
        memcheck = [
            "env",
            "PYTHONMALLOC=malloc",
            "valgrind",
            "--track-origins=yes",
            "--log-file=memcheck.log",
        ]
        seconds = bench.timed([*memcheck, *plain(python, workload, 2)], statuses=(0, 1)).wall
        if "baddbmm" not in (bench.folder / "memcheck.log").read_text():
            raise Failed("memcheck did not name the block")
        return seconds

    ours, theirs = bench.interleave(with_gilroy, with_memcheck)
    bench.show("gilroy", spread(ours))
    bench.show("Valgrind's memcheck", spread(theirs))
    bench.show_ratio("times as fast", theirs, ours, least=10)
