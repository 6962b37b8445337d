"""An unchanged program, its children and a test suite run under the guard."""

import pytest


@pytest.fixture(autouse=True)
def _bugs_on_path(compile_native, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(compile_native("bugs.c")))


def test_program_keeps_its_arguments_folder_and_input(gilroy):
    gilroy.write(
        "sub/show.py", "import os, sys\nprint(sys.argv, os.getcwd(), sys.path[0], __name__, input())\n"
    )
    run = gilroy.run("--", "sub/show.py", "--seed", "a b", input="typed\n")
    run.assert_clean()
    assert f"['sub/show.py', '--seed', 'a b'] {gilroy.folder} {gilroy.folder}/sub __main__ typed" in run.text


def test_module_is_guarded(gilroy):
    gilroy.write("tool.py", "import bugs\nbugs.drops_list()\nprint('went on')\n")
    run = gilroy.run("--", "-m", "tool")
    assert run.only("gil-violation")["python"]["line"] == 2
    assert "went on" in run.text


@pytest.mark.parametrize(
    ("script", "title"),
    [
        ("def f():\n    raise KeyError('k')\nf()\n", "KeyError: 'k'"),
        ("raise SystemExit(4)\n", "the program exits with status 4"),
    ],
)
def test_failing_program_is_an_exception(gilroy, script, title):
    assert gilroy.run("--", gilroy.write("fails.py", script)).only("exception")["title"] == title


@pytest.mark.parametrize(
    ("function", "kind"),
    [
        ("drops_list", "gil-violation"),
        ("writes_to_null", "crash"),
        ("inverts_gil", "deadlock"),
        ("waits_for_ever", "deadlock"),
    ],
)
def test_python_child_is_watched(gilroy, function, kind):
    script = (
        f"import subprocess, sys\nsubprocess.run([sys.executable, '-c', 'import bugs; bugs.{function}()'])\n"
    )
    run = gilroy.run("--", gilroy.write("parent.py", script))
    assert run.only(kind)["culprit"]["function"] == function
    assert "a child of the program" in run.text


def test_forked_child_is_watched(gilroy):
    script = "import bugs, os\nos.fork() or bugs.writes_to_null()\nos.wait()\n"
    assert (
        gilroy.run("--", gilroy.write("forks.py", script)).only("crash")["culprit"]["function"]
        == "writes_to_null"
    )


def test_every_crashed_child_is_examined(gilroy):
    script = """
        import bugs, os
        for crash in [bugs.writes_to_null] * 40 + [os.abort]:
            os.fork() or crash()
            os.wait()
    """
    run = gilroy.run("--", gilroy.write("forks.py", script))
    last, first = sorted(run.findings, key=lambda finding: finding["signal"])
    assert (first["culprit"]["function"], last["signal"]) == ("writes_to_null", "SIGABRT")
    assert not run.left_unchecked("children")


def test_failures_are_injected_on_request(gilroy):
    gilroy.write("main.py", "import bugs\nbugs.checks_malloc()\nbugs.trusts_malloc()\n")
    run = gilroy.run("--oom", "mode: sweep, library: bugs", "--", "main.py")
    assert run.only("oom")["culprit"]["function"] == "trusts_malloc"


def test_program_has_a_time_limit_only_if_given_one(gilroy):
    run = gilroy.run("--timeout", "0.5s", "--", gilroy.write("loop.py", "import bugs\nbugs.spins()\n"))
    assert run.only("hang")["culprit"]["function"] == "spins"


def test_pytest_goes_on_after_a_crash_and_a_deadlock(gilroy):
    suite = """
        import bugs, pathlib
        def test_violates(): bugs.drops_list()
        def test_crashes(): print("captured first"); bugs.aborts()
        def test_deadlocks(): bugs.inverts_gil()
        def test_fails(): assert 1 == 2
        def test_last(): pathlib.Path("reached").touch()
    """
    gilroy.write("test_suite.py", suite)
    run = gilroy.run("--", "-m", "pytest", "-q")
    assert {f["test"].split("::")[1]: f["kind"] for f in run.findings} == {
        "test_violates": "gil-violation",
        "test_crashes": "crash",
        "test_deadlocks": "deadlock",
        "test_fails": "exception",
    }, run.text
    output = next(f["output"] for f in run.findings if f["kind"] == "crash")
    assert "captured first" in output
    assert "the last words" in output
    assert (gilroy.folder / "reached").exists()


def test_pytest_bodies_run_in_threads(gilroy):
    suite = """
        import threading, pytest
        ALL, CALLS = threading.Barrier(3), []
        def test_together(): ALL.wait()
        @pytest.mark.thread_unsafe
        def test_alone():
            CALLS.append(1)
            assert CALLS == [1]
    """
    gilroy.write("test_suite.py", suite)
    gilroy.run("--threads", 3, "--", "-m", "pytest").assert_clean()
    assert gilroy.run("--", "-m", "pytest").only("deadlock")["test"].endswith("test_together")
