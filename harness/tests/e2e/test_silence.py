"""Correct workloads of many kinds give no finding that fails a run, under the whole built-in plan."""

from pathlib import Path

import pytest

WORKLOADS = sorted(Path(__file__).with_name("correct").glob("*.py"))


@pytest.mark.parametrize("workload", WORKLOADS, ids=lambda path: path.stem)
def test_correct_workload_passes(gilroy, workload):
    for module in ["numpy", "torch"]:
        if f"import {module}" in workload.read_text():
            pytest.importorskip(module)
    run = gilroy.run("--trials", 16, "--jobs", 2, workload)
    assert run.status == 0, run.text
    # The interpreter and the libraries do have bugs of their own under small failed allocations.
    assert {f["kind"] for f in run.findings} <= {"oom"}, run.text
