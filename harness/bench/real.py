"""Which real bugs each tool finds, and how soon. Each tool gets the workload alone, and one run."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

from measure import HERE, ROOT, Bench, Missing, duration, environment, plain

PLAN_SECONDS = 30
COLD_STARTS = 6
BASELINE_SECONDS = float(os.environ.get("BASELINE_SECONDS", "5"))
LONGEST_COLD_START = 300
PYTEST_TOOLS = ("pytest-run-parallel", "pytest-timeout", "pytest")

TEST = """
import itertools, loop
workload, threads = loop.Loop({workload!r}), itertools.count()
def test_steps():
    workload.run(next(threads), float("inf"), {seconds})
"""


@dataclass
class Case:
    workload: Path
    environment: str
    kinds: list[str]
    culprit: str
    variables: dict[str, str]

    def is_shown_by(self, finding: dict[str, Any]) -> bool:
        function = (finding["culprit"] or {}).get("function") or ""
        counts = self.culprit in function if self.culprit else not finding.get("minor")
        return finding["kind"] in self.kinds and counts


def read_cases() -> dict[str, Case]:
    """The scenarios that expect a finding, with the first of each. The first line of each value is enough."""
    found = {}
    for path in sorted((ROOT / "scenarios/real").glob("*.yaml")):
        keys = dict(re.findall(r"^(\w+):\s+(.*)$", path.read_text(), re.MULTILINE))
        kinds = re.search(r"kind: (\[.*?\]|[\w-]+)", keys.get("expect", ""))
        if kinds and "workload" in keys:
            found[path.stem] = Case(
                path.with_name(keys["workload"]),
                Path(keys["python"]).name,
                re.findall(r"[\w-]+", kinds[1]),
                "".join(re.findall(r"culprit: (\w+)", keys["expect"])),
                dict(re.findall(r"(\w+): ([^,}]+)", keys.get("env", ""))),
            )
    return found


def run_baseline(
    bench: Bench, command: Sequence[object], env: dict[str, str], limit: float
) -> tuple[str, float]:
    """Returns what went wrong, if anything did, and the time taken. Disk caches start empty."""
    start = time.monotonic()
    with tempfile.TemporaryDirectory(dir=bench.folder) as caches:
        env = {**env, "TMPDIR": caches, "TORCHINDUCTOR_CACHE_DIR": caches}
        with bench.started(command, env) as process:
            try:
                text = process.communicate(timeout=limit)[0]
            except subprocess.TimeoutExpired:
                return "hangs", limit
    status = process.returncode
    symptom = "dies" if status < 0 else "hangs" if "Timeout" in text else "fails" if status else ""
    return symptom, time.monotonic() - start


def run_gilroy(bench: Bench, case: Case, env: dict[str, str], limit: float) -> float | None:
    """Returns the time until the bug was in the summary."""
    start = time.monotonic()
    with bench.started(
        bench.gilroy(environment(case.environment), case.workload), env, quiet=True
    ) as process:
        while True:
            over = process.poll() is not None or time.monotonic() - start > 3 * limit
            seconds = time.monotonic() - start
            found = any(map(case.is_shown_by, bench.results()["findings"]))
            if found or over:
                process.send_signal(signal.SIGINT)
                process.wait()
                return seconds if found else None
            time.sleep(0.05)


def run_pytest(bench: Bench, case: Case, env: dict[str, str], limit: float) -> tuple[str, float]:
    python = environment(case.environment)
    tools = bench.tools(*PYTEST_TOOLS, python=python)
    test = bench.folder / "test_case.py"
    test.write_text(TEST.format(workload=str(case.workload), seconds=BASELINE_SECONDS))
    command = [
        python,
        "-m",
        "pytest",
        "--parallel-threads=4",
        f"--timeout={limit}",
        "--timeout-method=thread",
        test,
    ]
    env = {**env, "PYTHONMALLOC": "debug", "PYTHONPATH": f"{tools}:{HERE}"}
    return run_baseline(bench, command, env, limit + 5)


def in_words(symptom: str, seconds: float) -> str:
    return f"{symptom}, {duration(seconds)}" if symptom else "-"


def measure_case(bench: Bench, name: str, case: Case) -> None:
    python = environment(case.environment)
    prefix = python.parents[1].resolve()
    env = {**case.variables, "CONDA_PREFIX": str(prefix), "PATH": f"{prefix}/bin:{os.environ['PATH']}"}
    cold = run_baseline(bench, plain(python, case.workload, 1), env, LONGEST_COLD_START)[1]
    limit, patience = PLAN_SECONDS + COLD_STARTS * cold, 2 * BASELINE_SECONDS + 4 * cold
    seconds = run_gilroy(bench, case, env, limit)
    loop = in_words(
        *run_baseline(bench, plain(python, case.workload, "inf", BASELINE_SECONDS), env, patience)
    )
    try:
        parallel = in_words(*run_pytest(bench, case, env, patience))
    except Missing:
        parallel = "not installed"
    verdict = bench.judge(seconds is not None and seconds <= limit, f"within {duration(limit)}")
    print(
        f"  {name:<26} {duration(seconds) if seconds else '-':<9} {loop:<16} {parallel:<20} {verdict}",
        flush=True,
    )


def cases(bench: Bench) -> None:
    known = read_cases()
    print(f"  {'':<26} {'gilroy':<9} {'a plain loop':<16} pytest-run-parallel", flush=True)
    bench.for_each(known, lambda name: measure_case(bench, name, known[name]))
