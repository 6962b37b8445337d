"""What tested nothing does not pass, and what was found is not lost."""

import json
import os
import signal
import subprocess
import sys

import pytest
from conftest import Run

CRASH = "ctypes.string_at(0)"
SUITE = ("--", "-m", "pytest", "-q", "-p", "no:xdist")


def assert_untested(run, words):
    assert (run.status, run.scenario["verdict"]) == (125, "broken"), run.text
    assert words in run.scenario["reason"] and "PASS" not in run.text


def test_async_step_is_run_to_its_end(gilroy, any_python):
    workload = f"import asyncio, ctypes\nasync def step(ctx):\n    await asyncio.sleep(0)\n    {CRASH}\n"
    assert gilroy.scenario(workload, python=any_python).only("crash")["python"]["function"] != "run"


@pytest.mark.parametrize(
    "definition",
    [
        "step = functools.partial(work)",
        "def step(ctx): return work(ctx)",
        "async def step(ctx): return work(ctx)",
        "class step:\n    def __init__(self, ctx): pass\n    def __await__(self): return work(0).__await__()",
        "@types.coroutine\ndef step(ctx): yield from work(ctx)",
        "async def step(ctx):\n    asyncio.ensure_future(work(ctx))\n    await asyncio.sleep(0)",
    ],
)
def test_whatever_a_step_leaves_to_await_is_awaited(gilroy, definition):
    prelude = (
        "import asyncio, functools, types\nasync def work(ctx):\n    await asyncio.sleep(0)\n    1 / 0\n"
    )
    finding = gilroy.scenario(prelude + definition).only("exception")
    assert (finding["python"]["function"], finding["python"]["line"]) == ("work", 4)


@pytest.mark.parametrize("host", ["native", "callback", "python"])
def test_what_an_async_setup_made_works_in_every_thread(gilroy, host):
    workload = """
        import asyncio
        async def serve(queue):
            while True:
                (await queue.get()).set_result(7)
        async def setup(ctx):
            queue = ctx.state["queue"] = asyncio.Queue()
            ctx.state["server"] = asyncio.ensure_future(serve(queue))
        async def step(ctx):
            answer = asyncio.get_running_loop().create_future()
            await ctx.state["queue"].put(answer)
            ctx.output("answer", await answer, expect=7)
    """
    run = gilroy.scenario(workload, host=host, threads={"inference": 3}, trials=3)
    run.assert_clean()
    assert run.scenario["steps"] == 27 and run.left_unchecked("took turns")


def test_async_steps_run_side_by_side(gilroy):
    workload = "import threading\nALL = threading.Barrier(3)\nasync def step(ctx): ALL.wait()\n"
    run = gilroy.scenario(workload, threads={"inference": 3})
    run.assert_clean()
    assert (run.scenario["steps"], run.scenario["unchecked"]) == (9, [])


def test_failures_strike_an_async_steps_tasks_and_spare_its_loop(gilroy, compile_native):
    workload = """
        import asyncio, bugs
        async def part():
            await asyncio.sleep(0)
            bugs.trusts_malloc()
        async def step(ctx): await asyncio.gather(part())
    """
    path = [str(compile_native("bugs.c"))]
    run = gilroy.scenario(workload, path=path, oom={"library": "bugs"}, trials=None)
    assert run.only("oom")["culprit"]["function"] == "trusts_malloc"
    workload = "import asyncio\nasync def step(ctx):\n    await asyncio.sleep(0)\n    bytes(100)\n"
    run = gilroy.scenario(workload, oom={"allocator": "python"}, trials=None)
    run.assert_clean()
    assert run.scenario["sweeps"][0]["covered"] > 0


@pytest.mark.parametrize(
    ("workload", "function"),
    [
        ("def step(ctx): yield", "step"),
        ("async def step(ctx): yield", "step"),
        ("def work(): yield\nstep = lambda ctx: work()", "step"),
        ("def setup(ctx): yield\ndef step(ctx): pass", "setup"),
    ],
)
def test_generator_is_refused(gilroy, workload, function):
    assert_untested(gilroy.scenario(workload), f"{function}(ctx) gives a generator")


def in_a_thread(body, prelude=""):
    return f"""
        import sys, threading; {prelude}
        def work(): {body}
        def step(ctx):
            worker = threading.Thread(target=work, name="mine")
            worker.start()
            worker.join()
    """


def test_exception_that_ends_a_thread_is_a_finding(gilroy, any_python):
    run = gilroy.scenario(in_a_thread("1 / 0"), python=any_python)
    assert (run.status, run.only("exception")["python"]["function"]) == (1, "work")
    assert 'thread "mine"' in run.text


def test_exception_that_ends_a_bare_thread_is_a_finding(gilroy):
    workload = """
        import _thread, os, threading
        def work():
            started.set()
            raise KeyError("bare")
        def step(ctx):
            global started
            started = threading.Event()
            _thread.start_new_thread(work, ())
            started.wait()
            while _thread._count(): os.sched_yield()
    """
    run = gilroy.scenario(workload)
    assert (run.status, run.only("exception")["title"]) == (1, "KeyError: 'bare'")


@pytest.mark.parametrize(
    "workload",
    [in_a_thread("sys.exit(3)"), in_a_thread("1 / 0", "threading.excepthook = lambda report: None")],
)
def test_thread_that_exits_or_is_looked_after_is_no_finding(gilroy, workload):
    gilroy.scenario(workload).assert_clean()


def test_thread_that_dies_of_an_injected_failure_is_no_finding(gilroy):
    run = gilroy.scenario(
        in_a_thread("bytearray(1 << 20)"), oom={"min_size": "1MiB", "max_size": "2MiB"}, trials=None
    )
    run.assert_clean()
    assert {site["outcome"] for sweep in run.scenario["sweeps"] for site in sweep["results"]} == {"exception"}


def test_exception_that_python_ignores_is_minor(gilroy):
    run = gilroy.scenario("class Untidy:\n    def __del__(self): 1 / 0\ndef step(ctx): Untidy()\n")
    assert (run.status, run.only("exception")["minor"]) == (0, True)
    assert run.findings[0]["title"] == "ignored ZeroDivisionError: division by zero"


def run_knowing(gilroy, kind, *arguments):
    """Runs again, with the first run's findings of that title or kind listed as known."""
    ids = [f["id"] for f in gilroy.run(*arguments).findings if kind in f["title"] + f["kind"]]
    assert ids
    return gilroy.run("--known", gilroy.write("known", "".join(f"{each} old\n" for each in ids)), *arguments)


def test_new_failure_shows_after_many_known_ones(gilroy):
    suite = """
        import pytest
        @pytest.mark.parametrize("number", range(250))
        def test_known(number): raise AssertionError("old")
        def test_new(): raise KeyError("new")
    """
    gilroy.write("test_suite.py", suite)
    run = run_knowing(gilroy, "AssertionError", *SUITE, "--tb=no")
    assert (run.status, [f["title"] for f in run.findings if not f.get("known")]) == (1, ["KeyError: 'new'"])


@pytest.mark.parametrize(
    ("option", "words"),
    [("-x", "stopped before"), ("--continue-on-collection-errors", "collect test_torn.py")],
)
def test_tests_that_a_known_failure_would_hide_are_unchecked(gilroy, option, words):
    gilroy.write("test_suite.py", "def test_old(): assert False\ndef test_next(): pass\n")
    gilroy.write("test_torn.py", "" if option == "-x" else "import missing")
    assert gilroy.run(*SUITE, option).left_unchecked(words)


def test_test_that_ends_the_process_quietly_is_unchecked(gilroy):
    gilroy.write("test_suite.py", "import os\ndef test_leaves(): os._exit(0)\ndef test_next(): pass\n")
    assert gilroy.run(*SUITE).left_unchecked("test_leaves ended the process")


@pytest.mark.parametrize(
    ("suite", "options", "words"),
    [
        ("def test_it(): pytest.skip()", [], "every one was skipped"),
        ("pytest.importorskip('missing')\ndef test_it(): pass", [], "collected none"),
        ("def test_it(): pass", ["-k", "other"], "collected none"),
        ("def test_it(): pass", ["--collect-only"], "told to run none"),
    ],
)
def test_suite_in_which_no_test_ran_is_untested(gilroy, suite, options, words):
    gilroy.write("test_suite.py", f"import pytest\n{suite}\n")
    assert_untested(gilroy.run(*SUITE, *options), words)


def test_expected_failure_has_run(gilroy):
    gilroy.write("test_suite.py", "import pytest\n@pytest.mark.xfail\ndef test_it(): assert False\n")
    gilroy.run(*SUITE).assert_clean()


def interrupt(gilroy, number, *arguments):
    """Signals gilroy once the code under test has opened the pipe `held`, on which it then waits."""
    os.mkfifo(gilroy.folder / "held")
    command = [gilroy.path, "run", "--python", sys.executable, "--out", "out", *arguments]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen(command, cwd=gilroy.folder, text=True, **pipes)
    with open(gilroy.folder / "held", "w"):
        process.send_signal(number)
        output = process.communicate(timeout=120)
    (gilroy.folder / "held").unlink()
    gilroy.write("held", "")
    return Run(subprocess.CompletedProcess(command, process.returncode, *output), gilroy.folder / "out")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_interrupted_suite_keeps_its_findings(gilroy, number):
    suite = f"""
        import ctypes
        def test_crashes(): {CRASH}
        def test_fails(): assert False
        def test_slow(): open("held").read()
    """
    gilroy.write("test_suite.py", suite)
    run = interrupt(gilroy, number, *SUITE)
    assert (run.status, run.scenario["verdict"]) == (128 + number, "fail"), run.text
    found = {f["test"].split("::")[1]: f["kind"] for f in run.findings}
    assert found == {"test_crashes": "crash", "test_fails": "exception"}


def test_interrupted_program_keeps_its_findings_and_resumes(gilroy, compile_native, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(compile_native("bugs.c")))
    script = """
        import bugs, os
        bugs.drops_list()
        os.fork() or bugs.writes_to_null()
        os.wait()
        open("held").read()
    """
    gilroy.write("main.py", script)
    run = interrupt(gilroy, signal.SIGTERM, "--", "main.py")
    assert sorted(f["kind"] for f in run.findings) == ["crash", "gil-violation"], run.text
    assert all((run.folder / "findings" / f["id"] / "finding.json").exists() for f in run.findings)
    resumed = gilroy("run", "--python", sys.executable, "--out", "out", "--resume", "--", "main.py")
    scenario = Run(resumed, run.folder).scenario
    assert (scenario["trials"], [f["hits"] for f in scenario["findings"]]) == (2, [2, 2])


@pytest.mark.parametrize("target", [["--", "main.py"], ["--trials", "1", "work.py"]])
def test_interrupted_scenario_is_no_pass_until_it_is_resumed(gilroy, target):
    gilroy.write("main.py", "open('held').read()\n")
    gilroy.write("work.py", "def step(ctx): open('held').read()\n")
    run = interrupt(gilroy, signal.SIGINT, *target)
    assert (run.scenario["verdict"], run.scenario["complete"], run.findings) == ("broken", False, [])
    assert "STOP" in run.text and 'type="unfinished"' in (run.folder / "junit.xml").read_text()
    assert gilroy("run", "--python", sys.executable, "--out", "out", "--resume", *target).returncode == 0
    assert json.loads((run.folder / "summary.json").read_text())["scenarios"][0]["verdict"] == "pass"


@pytest.mark.parametrize("command", [["main.py"], ["-m", "main"], ["-m", "pytest"]])
def test_program_that_an_injected_failure_kept_from_starting_is_untested(gilroy, command):
    gilroy.write("main.py", "import json\nopen('started', 'w')\n")
    run = gilroy.run("--oom", "allocator: python, mode: random, probability: 0.5", "--", *command)
    assert_untested(run, "an injected failure")
    assert not (gilroy.folder / "started").exists()


def test_program_that_raises_at_its_own_failed_allocation_passes(gilroy):
    gilroy.write("main.py", "bytearray(1 << 24)\n")
    run = gilroy.run("--oom", "mode: random, probability: 1, min_size: 16MiB", "--", "main.py")
    run.assert_clean()
    assert "MemoryError" in run.text and run.scenario["unchecked"] == []


def test_device_sweep_with_nothing_to_fail_is_untested(gilroy):
    words = "device sweep found no allocation"
    assert_untested(gilroy.scenario("def step(ctx): pass", oom={"allocator": "device"}), words)
    assert_untested(gilroy.run("--only", "oom-device", "work.py"), words)
    assert gilroy.run("--only", "calm,oom-device", "--trials", 2, "work.py").left_unchecked(words)


def test_plan_with_nothing_to_try_is_untested(gilroy):
    gilroy.write("work.py", "def step(ctx): pass")
    assert_untested(gilroy.run("--only", "orders", "work.py"), "None of the chosen parts")
    gilroy.write("work.py", "import missing")
    assert_untested(gilroy.run("--only", "oom", "work.py"), "No module named 'missing'")


@pytest.mark.parametrize("oom", [{"mode": "random", "min_size": "1GiB"}, {"nth": 10**6}])
def test_failures_that_never_came_are_unchecked(gilroy, oom):
    run = gilroy.scenario("def step(ctx): pass", oom=oom)
    assert run.status == 0 and run.left_unchecked("no trial met one")


def test_known_crash_before_the_first_step_is_no_pass(gilroy):
    gilroy.write("work.py", f"import ctypes\ndef setup(ctx): {CRASH}\ndef step(ctx): pass\n")
    assert_untested(run_knowing(gilroy, "crash", "--trials", 1, "work.py"), "No step ran")
