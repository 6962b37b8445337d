"""Correct workloads and programs of many kinds give no false finding.

GILROY_TEST_TRIALS sets the least number of trials in all, as `make test-silence` does.
"""

import json
import math
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

CORRECT = Path(__file__).with_name("correct")
WORKLOADS = sorted(CORRECT.glob("*.py"))
PROGRAMS = sorted(CORRECT.glob("programs/*.py"))
TRIALS = int(os.environ.get("GILROY_TEST_TRIALS", "0"))
SEED = os.environ.get("GILROY_TEST_SEED", "1")
FIRST_TURNS = 21  # enough for each part of the plan

# Lazy set-up races only at a trial's start, so short forked trials meet the most for their cost.
MIXES = {
    "threads": {"threads": {"inference": 4}},
    "churn": {"threads": {"inference": 2, "churn": 2}},
    "python": {"threads": {"inference": 3}, "host": "python"},
    "blind": {"threads": {"inference": 3}, "schedule": "blind"},
    "races": {"schedule": "races"},
    "memory": {"threads": {"inference": 2}, "memory_checks": True},
}
# These sleep, start processes or can't be forked, so the others make up the number.
SLOW = {
    "child_process",
    "convolution",
    "daemon_consumer",
    "killed_child",
    "process_pool",
    "slow_steps",
    "timer",
}
QUICK = [path for path in WORKLOADS if path.stem not in SLOW]


def is_checked(finding):
    lines = (CORRECT / "checked.txt").read_text().splitlines()
    return {line.split()[0] for line in lines} & {frame.get("function") for frame in finding["stack"][:5]}


def is_openblas_after_fork(finding):
    """A true one. With no gilroy, fork while three threads multiply matrices: a child soon hangs."""
    waits = re.search(r"\(alloc_lock\)|blas_memory_(alloc|free) waits for a mutex that", finding["title"])
    return finding.get("provocation") == "fork" and waits


def assert_reproduced_without_gilroy(workload, findings):
    script = Path(__file__).with_name("without_gilroy.py")
    seen = subprocess.run(
        [sys.executable, script, workload], capture_output=True, text=True, check=True
    ).stdout
    for finding in findings:
        harm = next(detail["text"] for detail in finding["details"] if detail["label"] == "then")
        harm = re.sub(r"0x\w+|(?<=^segmentation fault).*", "", harm)
        assert harm in seen.splitlines(), finding["title"]


def test_there_are_fifty():
    assert len(WORKLOADS) + len(PROGRAMS) >= 50


@pytest.mark.parametrize("workload", WORKLOADS, ids=lambda path: path.stem)
def test_workload_under_the_plan(gilroy, workload):
    if "import torch" in workload.read_text():
        pytest.importorskip("torch")
    run = gilroy.run("--trials", max(FIRST_TURNS, TRIALS // 1000), "--jobs", 2, workload, seed=SEED)
    assert run.status == 0, run.text
    assert "shutdown" in run.scenario["parts"]
    # The interpreter and the libraries do have bugs of their own under small failed allocations.
    findings = [finding for finding in run.findings if not is_openblas_after_fork(finding)]
    assert {finding["kind"] for finding in findings} <= {"oom"}, run.text
    doubtful = [finding for finding in findings if not is_checked(finding)]
    if TRIALS and doubtful:
        assert_reproduced_without_gilroy(workload, doubtful)


@pytest.mark.parametrize("workload", QUICK, ids=lambda path: path.stem)
def test_workload_in_short_trials(gilroy, workload):
    each = max(2, math.ceil(TRIALS / len(QUICK) / len(MIXES)))
    for name, keys in MIXES.items():
        gilroy.write(f"mixes/{name}.yaml", json.dumps({"workload": str(workload), "steps": 2, **keys}))
    run = gilroy.run("--trials", each, "mixes", seed=SEED, timeout=300 + 2 * each)
    run.assert_clean()
    assert [scenario["clean_trials"] for scenario in run.summary["scenarios"]] == [each] * len(MIXES)


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_program(gilroy, program):
    gilroy.run("--trials", max(2, TRIALS // 1000), "--", program, seed=SEED).assert_clean()
