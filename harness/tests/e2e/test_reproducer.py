"""The script in a Markdown report, which shows a finding with no gilroy."""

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
    assert result.returncode == 1 and re.search(r"size has .*32.*, and not .*48", result.stderr)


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


@pytest.mark.parametrize(
    ("function", "keys", "kind"),
    [
        ("trusts_malloc", {"trials": None, "oom": {"mode": "sweep"}}, "oom"),
        ("aborts", {"host": "callback"}, "crash"),
    ],
)
def test_what_needs_gilroy_gets_no_script(gilroy, planted, function, keys, kind):
    report = report_of(gilroy, planted(function, **keys), kind)
    assert "To reproduce" in report and "Without gilroy" not in report
