"""The workload API, the command line, and the built-in plan."""

import json
import subprocess
import sys

import pytest

RECORDER = """
    import json, threading
    PARAMS = [{"n": 0}, {"n": 1}]
    def setup(ctx):
        ctx.state["first"] = ctx.params
    def step(ctx):
        row = [ctx.thread, ctx.iteration, ctx.params["n"], ctx.state["first"]["n"], ctx.seed]
        with open("steps.txt", "a") as log:
            log.write(json.dumps(row) + "\\n")
"""


def recorded(gilroy):
    path = gilroy.folder / "steps.txt"
    rows = sorted(map(json.loads, path.read_text().splitlines()))
    path.unlink()
    return rows


@pytest.mark.parametrize("host", ["native", "callback", "python"])
def test_each_thread_goes_through_the_cases(gilroy, any_python, host):
    run = gilroy.scenario(RECORDER, python=any_python, host=host, threads={"inference": 2, "churn": 2})
    run.assert_clean()
    assert [row[:4] for row in recorded(gilroy)] == [[t, i, i % 2, 0] for t in range(2) for i in range(3)]
    assert (run.scenario["trials"], run.scenario["steps"]) == (1, 6)


def test_scenarios_params_replace_the_workloads(gilroy):
    gilroy.scenario(RECORDER, params={"n": 7}, steps=1).assert_clean()
    assert recorded(gilroy)[0][2:4] == [7, 7]


def test_trial_seeds_do_not_depend_on_jobs(gilroy):
    seeds = []
    for jobs, seed in [(1, 5), (3, 5), (1, 6)]:
        gilroy.scenario(RECORDER, "--jobs", jobs, seed=seed, trials=8, steps=1).assert_clean()
        seeds.append({row[4] for row in recorded(gilroy)})
    assert len(seeds[0]) == 8
    assert seeds[0] == seeds[1] != seeds[2]


def test_callback_host_has_a_new_thread_state_for_each_step(gilroy):
    workload = """
        import ctypes, threading
        IMPORTED_ON = threading.get_ident()
        ctypes.pythonapi.PyThreadState_Get.restype = ctypes.c_void_p
        def step(ctx):
            assert threading.get_ident() == IMPORTED_ON != threading.main_thread().ident
            assert ctx.state.setdefault(ctypes.pythonapi.PyThreadState_Get(), ctx.iteration) == ctx.iteration
    """
    gilroy.scenario(workload, host="callback", steps=8).assert_clean()


def test_environment_behaves_as_if_activated(gilroy):
    home = gilroy.folder / "my env"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
    workload = f"""
        import os, shutil, sys
        def step(ctx):
            assert sys.prefix == os.environ["VIRTUAL_ENV"] == {str(home)!r}
            assert shutil.which("python").startswith(sys.prefix)
            assert os.environ["GIVEN"] == "2"
    """
    gilroy.scenario(workload, python=home, env={"GIVEN": 2}).assert_clean()


@pytest.mark.parametrize(
    ("workload", "words"),
    [
        ("import no_such_module\n", 'work.py", line 1'),
        ("def step(:\n", "SyntaxError"),
        ("x = 1\n", "defines no step"),
        ("def setup(ctx): 1 / 0\ndef step(ctx): pass\n", "ZeroDivisionError"),
    ],
)
def test_workload_that_cannot_run_gives_125(gilroy, workload, words):
    run = gilroy.scenario(workload)
    assert (run.status, run.scenario["verdict"]) == (125, "broken")
    assert words in run.text


@pytest.mark.parametrize(("required", "status"), [("json", 0), ("no_such_module", 125)])
def test_missing_requirement_skips(gilroy, required, status):
    run = gilroy.scenario("def step(ctx): pass\n", requires=[required])
    assert (run.status, run.scenario["verdict"] == "skipped") == (status, bool(status))


def test_expected_finding_passes_and_a_missing_one_fails(planted):
    assert planted("drops_list", expect={"kind": "gil-violation", "culprit": "drops_list"}).status == 0
    assert planted("uses_raw_memory", expect={"kind": "gil-violation"}).status == 1


def test_fail_fast_stops_at_the_first_finding(gilroy):
    run = gilroy.scenario("def step(ctx): raise KeyError\n", "--fail-fast", trials=9)
    assert (run.status, run.scenario["trials"]) == (1, 1)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "bad.yaml"], 'bad.yaml:3:3: unknown key "chrun"'),
        (["run"], "nothing to run"),
        (["run", "absent.yaml"], "absent.yaml: No such file"),
        (["run", "--", "absent.py"], "absent.py"),
        (["run", "--trails", "3", "work.py"], "unknown option --trails"),
        (["run", "--trials", "0", "work.py"], "at least 1"),
        (["run", "--shard", "1/2", "work.py"], "needs --seed"),
        (["run", "--shard", "3/2", "--seed", "1", "work.py"], "K/N"),
        (["run", "--only", "thread", "work.py"], 'no part "thread"'),
        (["run", "--threads", "2", "work.py"], "-m pytest"),
        (["run", "--python", "/bin/true", "work.py"], "not a Python interpreter"),
        (["run", "--python", "./old", "work.py"], "3.7.1; gilroy works with CPython 3.8 and later"),
        (["replay", "."], "no finding.json"),
        (["golden", "update", "work.py"], "golden:"),
        (["rnu"], "unknown command"),
    ],
)
def test_bad_usage_is_one_line_and_status_2(gilroy, arguments, words):
    gilroy.write("work.py", "def step(ctx): pass\n")
    gilroy.write("bad.yaml", "workload: work.py\nthreads:\n  chrun: 1\n")
    gilroy.write("old", "#!/bin/sh\nprintf 'gilroy-answer\\ncpython\\n3.7.1\\n/x\\n/\\n'\n").chmod(0o755)
    result = gilroy(*arguments)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1), result.stderr
    assert words in result.stderr
    assert not (gilroy.folder / "results").exists()


def test_plan_runs_every_part_however_few_the_trials(gilroy):
    gilroy.write(
        "work.py", "PARAMS = [1, 2]\ndef step(ctx):\n    ctx.output('n', bytes(1000 * ctx.params))\n"
    )
    run = gilroy.run("--skip", "oom-device", "work.py")
    run.assert_clean()
    names = {"calm", "memory", "threads", "schedules", "churn", "hosts", "orders", "oom-malloc", "oom-python"}
    names |= {"races", "leaks", "fills", "locks", "first-calls", "gc", "fork", "signals", "shutdown"}
    assert set(run.scenario["parts"]) == names
    assert "95% confidence" in run.text


def test_plan_finds_bugs_of_different_kinds_side_by_side(gilroy, compile_native, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(compile_native("bugs.c")))
    workload = """
        import bugs
        def step(ctx):
            bugs.drops_list()
            bugs.trusts_malloc()
            bugs.overruns_by_one()
            ctx.output("thread", ctx.thread)
    """
    run = gilroy.run("--trials", 14, gilroy.write("work.py", workload))
    assert sorted(f["kind"] for f in run.findings if not f["minor"]) == [
        "crash",
        "gil-violation",
        "mismatch",
        "oom",
    ], run.text


def test_finished_scenario_lists_no_trials_as_done_ahead(gilroy):
    run = gilroy.scenario("def step(ctx): pass", trials=2)
    run.summary["complete"] = False
    run.scenario.update(complete=False, next_trial=1, trials=1, done_ahead=[7])
    (run.folder / "summary.json").write_text(json.dumps(run.summary))
    assert (
        gilroy("run", "--python", sys.executable, "--resume", "--out", run.folder, "case.yaml").returncode
        == 0
    )
    scenario = json.loads((run.folder / "summary.json").read_text())["scenarios"][0]
    assert (scenario["trials"], scenario.get("done_ahead")) == (2, None)
