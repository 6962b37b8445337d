"""The script in a Markdown report, which shows a finding with no gilroy."""

import json
import os
import re
import subprocess
import sys

import pytest


def report_of(gilroy, run, kind):
    return gilroy("report", "--markdown", run.folder / run.only(kind)["folder"]).stdout


def run_as_maintainer(gilroy, report):
    """Saves the files as the report says, in a new folder, and runs its command."""
    for name, _, text in re.findall(
        r"\*\*(workload/\S+)\*\*\n\n(`{3,})python\n(.*?)\n\2\n", report, re.DOTALL
    ):
        gilroy.write("maintainer/" + name.replace("\\", ""), text)
    command, script = re.search(r"```sh\n(.*?)\n```\s+```python\n(.*?)\n```\n", report, re.DOTALL).groups()
    folder = gilroy.write("maintainer/reproduce.py", script).parent
    path = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
    options = {"cwd": folder, "env": {**os.environ, "PATH": path}, "timeout": 200}
    return subprocess.run(["sh", "-c", command], capture_output=True, text=True, check=False, **options)


def test_stale_value_is_held_against_a_process_of_its_own(gilroy):
    workload = "def step(ctx): ctx.output('size', {'n': ctx.state.setdefault('n', ctx.params['n'])})"
    run = gilroy.scenario(workload, params=[{"n": 32}, {"n": 48}])
    result = run_as_maintainer(gilroy, report_of(gilroy, run, "mismatch"))
    assert result.returncode == 1 and re.search(r"size has 32 at 1, and not 48", result.stderr)


def test_step_has_its_threads_and_the_users_text_stays_text(gilroy):
    text = "\"'); raise SystemExit(7) # \\ \n \u2603 $(exit 8)"
    workload = """
        import os
        def step(ctx):
            if ctx.thread == 1:
                raise KeyError(ctx.params['text'] == os.environ['TEXT'])
    """
    run = gilroy.scenario(workload, params={"text": text}, env={"TEXT": text}, threads={"inference": 2})
    result = run_as_maintainer(gilroy, report_of(gilroy, run, "exception"))
    assert result.returncode == 1 and "KeyError: True" in result.stderr


def test_violation_is_shown_by_pythons_own_debugging_allocator(gilroy, planted):
    report = report_of(gilroy, planted("frees_memory"), "gil-violation")
    result = run_as_maintainer(gilroy, report)
    assert result.returncode != 0 and "without holding the GIL" in result.stderr


@pytest.mark.parametrize("setup", ["", "async def setup(ctx): pass\n"])
def test_asynchronous_step_is_awaited(gilroy, setup):
    run = gilroy.scenario(setup + "async def step(ctx): 1 / 0")
    result = run_as_maintainer(gilroy, report_of(gilroy, run, "exception"))
    assert result.returncode == 1 and "ZeroDivisionError" in result.stderr


def test_output_with_a_dot_in_its_name_is_compared_within_its_tolerance(gilroy):
    workload = "def step(ctx): ctx.output('head.bias', 1.5, expect=1.0)"
    report = report_of(gilroy, gilroy.scenario(workload, tolerance={"head.bias": {"atol": 0.1}}), "mismatch")
    assert "head.bias has 1.5 at 0, and not 1.0" in run_as_maintainer(gilroy, report).stderr
    assert (
        run_as_maintainer(
            gilroy,
            report.replace("1.5, expect", "1.05, expect").replace(
                "SECONDS, PATIENCE = 60", "SECONDS, PATIENCE = 0.1"
            ),
        ).returncode
        == 0
    )


@pytest.mark.parametrize(
    ("line", "audit", "words"),
    [
        ("leaks.loses_block(500)", "steps", "memory: 5"),
        ("leaks.loses_descriptor(0)", "steps", "descriptors: 1 more"),
        ("leaks.keeps_reference(TABLE)", "steps", "references to bytearray(b'mine'): 1 more"),
        ("leaks.keeps_reference_per_thread(TABLE)", "threads", "references to bytearray(b'mine'): 1 more"),
    ],
)
def test_leak_is_measured_until_it_is_mended(gilroy, with_leaks, line, audit, words):
    report = report_of(gilroy, with_leaks(line, prelude="TABLE = bytearray(b'mine')", audit=audit), "leak")
    result = run_as_maintainer(gilroy, report)
    assert result.returncode == 1 and words in result.stderr, result.stderr
    assert run_as_maintainer(gilroy, report.replace(line, "leaks.wraps(TABLE)")).returncode == 0


@pytest.mark.parametrize(
    ("function", "allocator", "words"),
    [
        ("trusts_malloc", "malloc", "Segmentation fault"),
        ("trusts_pymem", "python", "Segmentation fault"),
        ("forgets_exception", "malloc", "SystemError"),
    ],
)
def test_allocation_is_failed_by_a_shim_until_it_is_mended(gilroy, planted, function, allocator, words):
    run = planted(function, trials=None, oom={"mode": "sweep", "allocator": allocator, "min_size": "64KiB"})
    report = report_of(gilroy, run, "oom")
    result = run_as_maintainer(gilroy, report)
    assert result.returncode == 1 and words in result.stderr, result.stderr
    assert run_as_maintainer(gilroy, report.replace(f"bugs.{function}", "bugs.checks_malloc")).returncode == 0


@pytest.mark.parametrize(
    ("function", "keys", "kind"),
    [
        ("trusts_mmap", {"trials": None, "oom": {"mode": "sweep"}}, "oom"),
        ("aborts", {"host": "callback"}, "crash"),
    ],
)
def test_what_needs_gilroy_gets_no_script(gilroy, planted, function, keys, kind):
    report = report_of(gilroy, planted(function, **keys), kind)
    assert "To reproduce" in report and "Without gilroy" not in report


def test_free_threaded_build_gets_no_script_that_needs_plain_malloc(gilroy, with_leaks):
    run = with_leaks("leaks.loses_block(500)", audit="steps")
    stored = run.folder / run.only("leak")["folder"] / "finding.json"
    assert "Without gilroy" in report_of(gilroy, run, "leak")
    record = json.loads(stored.read_text())
    record["environment"]["version"] = "3.14.7t"
    stored.write_text(json.dumps(record))
    assert "Without gilroy" not in report_of(gilroy, run, "leak")
