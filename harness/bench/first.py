"""How soon a real bug is on the screen, beside the tools that people would otherwise use."""

from __future__ import annotations

import shutil
import statistics
import time

from cases import Case, Outcome, read_cases, run_baseline
from measure import HERE, Bench, Failed, Missing, plain, spread

PYTEST_TOOLS = ("pytest-run-parallel", "pytest")
STEPPING_SECONDS = 3
PATIENCE = 10
COMPILING_PATIENCE = 300
# Its second case needs a compilation of its own for a reference, which the peer does not make.
ALLOWANCES = {"pytorch-147261": 1.5}
RACES = ("scipy-18678", "scipy-9658", "numpy-15387")
HELGRIND_STEPS = 2

TEST = """
import itertools, loop
workload, threads = loop.Loop({workload!r}), itertools.count()
def test_steps():
    workload.run(next(threads), float("inf"), {seconds})
"""


def run_gilroy(bench: Bench, case: Case, seed: int) -> float:
    command = bench.gilroy(case.python, "--fail-fast", case.workload, seed=seed)
    start = time.monotonic()
    text = bench.output(command, case.env, statuses=(1,))
    seconds = time.monotonic() - start
    if not any(finding["kind"] in case.kinds for finding in bench.results()["findings"]):
        raise Failed(f"with seed {seed}, gilroy stopped at something else:\n{text}")
    return seconds


def run_pytest(bench: Bench, case: Case) -> Outcome:
    tools = bench.tools(*PYTEST_TOOLS, python=case.python)
    test = bench.folder / "test_case.py"
    test.write_text(TEST.format(workload=str(case.workload), seconds=STEPPING_SECONDS))
    env = {**case.env, "PYTHONMALLOC": "debug", "PYTHONPATH": f"{tools}:{HERE}"}
    command = [case.python, "-m", "pytest", "--parallel-threads=4", test]
    return run_baseline(bench, command, env, COMPILING_PATIENCE if "CXX" in env else PATIENCE)


def against_pytest(bench: Bench) -> None:
    """A hang is left out, since the peer's time is then whatever limit it was given."""
    known, speed_ups = read_cases(), []

    def measure(name: str) -> None:
        case, seeds = known[name], iter(range(1, bench.rounds + 1))
        # This also compiles the byte code that both sides load.
        symptom = "fails" if "CXX" in case.variables else run_pytest(bench, case).symptom
        if symptom in ("", "hangs"):
            print(f"  {name}: the peer {symptom or 'passes'}", flush=True)
            return
        ours, theirs = bench.interleave(
            lambda: Outcome("fails", run_gilroy(bench, case, next(seeds))), lambda: run_pytest(bench, case)
        )
        both = [(a.seconds, b.seconds) for a, b in zip(ours, theirs) if b.symptom in ("dies", "fails")]
        if not both:
            print(f"  {name}: the peer {symptom} only now and then", flush=True)
            return
        own, peer = zip(*both)
        bench.show(f"{name}: gilroy", spread(own))
        bench.show(f"  pytest-run-parallel, in {len(both)} rounds", spread(peer))
        bench.show_ratio("  times as fast", peer, own, least=1 / ALLOWANCES.get(name, 1))
        speed_ups.append(statistics.median(b / a for a, b in both))

    bench.for_each(known, measure)
    if len(speed_ups) > 1:
        mean = statistics.geometric_mean(speed_ups)
        bench.show(f"geometric mean of {len(speed_ups)}", f"{mean:.2f}", bench.judge(mean >= 2, "at least 2"))


def against_helgrind(bench: Bench) -> None:
    if not shutil.which("valgrind"):
        raise Missing("valgrind is not on PATH")
    known = read_cases()

    def measure(name: str) -> None:
        case, seeds = known[name], iter(range(1, bench.rounds + 1))
        log = bench.folder / "helgrind.log"
        functions: set[str] = set()

        def with_gilroy() -> float:
            seconds = run_gilroy(bench, case, next(seeds))
            race = bench.results()["findings"][0].get("race")
            if not race:
                raise Failed(f"gilroy named no race in {name}")
            functions.update(access["function"] for access in race["accesses"] if access["function"])
            return seconds

        def with_helgrind() -> float:
            """Two threads take two steps each, which is about the least that could show it."""
            tool = ["valgrind", "--tool=helgrind", "--fair-sched=yes", f"--log-file={log}"]
            command = [*tool, *plain(case.python, case.workload, HELGRIND_STEPS, "inf", 2)]
            return run_baseline(bench, command, case.env, COMPILING_PATIENCE).seconds

        ours, theirs = bench.interleave(with_gilroy, with_helgrind)
        reports = log.read_text(errors="replace")
        named = "one has" if any(f": {function}" in reports for function in functions) else "none has"
        bench.show(f"{name}: gilroy", spread(ours))
        bench.show(
            "  Helgrind", spread(theirs), f"of {reports.count('data race')} reports, {named} its function"
        )
        bench.show_ratio("  times as fast", theirs, ours, least=20)

    bench.for_each(RACES, measure)
