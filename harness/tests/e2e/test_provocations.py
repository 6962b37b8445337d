"""Each provocation but lock order shows a planted defect, and passes once that is mended."""

import subprocess
import sys

import pytest


@pytest.fixture
def provoke(gilroy, compile_native):
    """Runs a step of these lines, from line 6 on, beside native/provoked.c; with `parts`, under the plan."""

    def run(way, *lines, mended=False, prelude="", setup="pass", parts=None, python=sys.executable, **keys):
        body = "".join(f"    {line}\n" for line in lines)
        head = f"from provoked import *; {'mend()' * mended}\n{prelude}\ndef setup(ctx):\n    {setup}\n"
        keys = {"provoke": way, "trials": 2, "steps": None, "plan": bool(parts), **keys}
        path = [str(compile_native("provoked.c", python=python))]
        arguments = ["--only", parts] if parts else []
        return gilroy.scenario(f"{head}def step(ctx):\n{body}", *arguments, python=python, path=path, **keys)

    return run


def details(finding, label):
    return [detail["text"] for detail in finding["details"] if detail["label"] == label]


CALLBACK = "visits_under_lock(lambda: sum(n for n in range(500)))"
# The way, the step's line and its setup, the kind of finding and a part of what it says.
DEFECTS = [
    ("first-calls", "ctx.output('value', reads_lazy_table())", "pass", "mismatch", "first"),
    (
        "gc",
        "lists_registry()",
        "pass",
        "deadlock",
        "a collection was running inside lists_registry at work.py:6",
    ),
    ("gc", "block = takes_from_pool()", "pass", "crash", "dropped on another thread than made them"),
    (
        "fork",
        "updates_registry()",
        "pass",
        "deadlock",
        "waits for a mutex (registry_lock) that inference thread",
    ),
    (
        "fork-after",
        "uses_pool()",
        "pass",
        "deadlock",
        "1 thread of pool_worker in provoked.so, which the child",
    ),
    (
        "signals-checks",
        "solves_under_lock()",
        "pass",
        "deadlock",
        "was last raised in solves_under_lock, at work.py:6",
    ),
    (
        "signals-checks",
        "ctx.output('sum', sums_in_scratch())",
        "pass",
        "mismatch",
        "was last raised in sums_in_scratch",
    ),
    ("signals-anywhere", CALLBACK, "pass", "deadlock", "visits_under_lock"),
    (
        "signals",
        "swaps_handler()",
        "pass",
        "lost-signal",
        "swaps_handler leaves its own SIGINT handler installed",
    ),
    (
        "shutdown-during",
        "reads_weights()",
        "pass",
        "crash",
        "inference thread 0, while the interpreter was shutting",
    ),
    (
        "shutdown-after",
        "pass",
        "ctx.state['log'] = starts_logger()",
        "deadlock",
        "keeps the process from ending",
    ),
]
each_defect = pytest.mark.parametrize(
    ("way", "line", "setup", "kind", "words"), DEFECTS, ids=[f"{row[0]}-{row[3]}" for row in DEFECTS]
)


@each_defect
def test_defect_is_found_named_and_replayed(provoke, gilroy, way, line, setup, kind, words):
    run = provoke(way, line, setup=setup, trials=3)
    finding = run.only(kind)
    assert words in run.text and run.status == 1, run.text
    assert finding["confirmed"] and not finding["minor"]
    # A race that has been named replays by its hold.
    assert "race" in finding or way.startswith(finding["provocation"])
    assert gilroy.results_of("replay", "--trials", 3, run.folder / finding["folder"]).status == 1


@each_defect
def test_mended_defect_is_silent(provoke, way, line, setup, kind, words):
    provoke(way, line, setup=setup, mended=True, trials=3).assert_clean()


@pytest.mark.parametrize(("way", "line", "kind"), [(row[0], row[1], row[3]) for row in DEFECTS[1:6]])
def test_defect_is_found_in_any_python(provoke, any_python, way, line, kind):
    kinds = [finding["kind"] for finding in provoke(way, line, python=any_python).findings]
    # A free-threaded build turns its GIL back on for this module, and that one can't be watched.
    abi = subprocess.check_output([any_python, "-c", "import sys; print(sys.abiflags)"], text=True)
    assert kinds == ["hang" if "t" in abi and line == "lists_registry()" else kind]


@pytest.mark.parametrize("host", ["python", "callback"])
def test_every_way_runs_under_each_host(provoke, host):
    # Python 3.11 itself can't be forked while a native thread makes its thread state.
    fork = "fork" if host == "python" else "fork-after"
    everything = ["locks", "first-calls", "gc", fork, "signals", "shutdown"]
    run = provoke(
        everything, "ctx.output('sum', sums_in_scratch())", mended=True, host=host, trials=11, steps=20
    )
    run.assert_clean()
    assert (run.scenario["clean_trials"], run.scenario["unchecked"]) == (11, [])


@pytest.mark.parametrize(("part", "line"), [("fork", "updates_registry()"), ("shutdown", "reads_weights()")])
def test_what_libraries_do_not_promise_is_minor_unless_asked_for(provoke, part, line):
    run = provoke(None, line, parts=part, trials=1)
    assert [(f["provocation"], f["minor"]) for f in run.findings] == [(part, True)] and run.status == 0
    assert provoke([part], line, parts=part, trials=1).status == 1


def test_shutdown_that_needs_no_daemon_fails_the_plan(provoke):
    run = provoke(None, "pass", setup="ctx.state['log'] = starts_logger()", parts="shutdown")
    assert not run.only("deadlock")["minor"]


def test_workloads_own_lock_in_a_child_is_a_finding_only_if_asked_for(provoke):
    keys = {"prelude": "import threading, time; lock = threading.Lock()", "trials": 1}
    run = provoke(None, "with lock: time.sleep(0.001)", parts="fork", **keys)
    run.assert_clean()
    assert "`provoke: [fork]` would report this" in run.text
    title = provoke("fork", "with lock: time.sleep(0.001)", **keys).only("deadlock")["title"]
    assert (
        title == "in a forked child, step waits for a threading.Lock that inference thread 1 held at the fork"
    )


def test_wrong_answer_in_the_child_is_a_mismatch(provoke):
    run = provoke(
        "fork-after",
        "ctx.output('same', os.getpid() == ctx.state['pid'])",
        prelude="import os",
        setup="ctx.state['pid'] = os.getpid()",
    )
    assert run.only("mismatch")["title"].startswith('in a forked child, output "same" differs')


def test_child_that_spins_is_the_hang(provoke):
    line = "while os.getpid() != ctx.state['pid']: pass"
    run = provoke(
        "fork-after",
        line,
        prelude="import os",
        setup="ctx.state['pid'] = os.getpid()",
        timeout="1s",
        trials=1,
        fork=False,
    )
    assert run.only("hang")["title"] == "in a forked child, step spins and makes no progress"


@pytest.mark.parametrize(
    "lines",
    [
        ("held.append(1)", "sums_in_scratch()", "held.pop()", "ctx.output('held', len(held))"),
        ("lock.acquire()", "sums_in_scratch()", "lock.release()"),
    ],
    ids=["state", "lock"],
)
def test_python_code_that_an_interrupt_harms_is_not_reported(provoke, lines):
    prelude = "import threading; lock, held = threading.Lock(), []"
    provoke("signals", *lines, prelude=prelude, mended=True, single_threaded=True).assert_clean()


def test_interrupt_between_a_librarys_calls_is_not_its_fault(provoke):
    lines = ("takes_lock()", "sum(n for n in range(500))", "releases_lock()")
    provoke("signals-anywhere", *lines, single_threaded=True).assert_clean()


def test_interrupt_that_a_library_clears_is_minor(provoke):
    finding = provoke("signals-checks", "swallows_interrupt()", trials=1).only("lost-signal")
    assert finding["minor"] and finding["title"].startswith("swallows_interrupt clears a KeyboardInterrupt")
    provoke("signals-checks", "swallows_interrupt()", mended=True, trials=1).assert_clean()
    caught = ("try: sums_in_scratch()", "except KeyboardInterrupt: pass")
    provoke("signals-checks", *caught, mended=True, trials=1).assert_clean()


def test_worker_that_waits_on_a_condition_is_not_its_mutexs_holder(provoke):
    finding = provoke("fork-during", "starts_idle_worker()", "updates_registry()").only("deadlock")
    assert "that inference thread" in finding["title"] and "idles" not in " ".join(details(finding, "taken"))


def test_generator_that_is_ended_on_another_thread_is_no_finding(provoke):
    prelude = "import threading; lock = threading.RLock()\ndef rows():\n    with lock: yield"
    run = provoke(None, "unfinished = rows()", "next(unfinished)", prelude=prelude, parts="gc")
    run.assert_clean()
    assert "`provoke: [gc]` would report this" in run.text


def test_steps_own_collection_still_collects(provoke):
    lines = (
        "node = Node(); node.own = node; weak = weakref.ref(node); del node",
        "gc.collect()",
        "assert not weak()",
    )
    provoke("gc", *lines, prelude="import gc, weakref\nclass Node: pass", single_threaded=True).assert_clean()


@pytest.mark.parametrize("way", ["shutdown-during", "signals-anywhere"])
def test_temporary_file_of_a_step_that_was_cut_short_is_removed(provoke, way):
    lines = ("os.mkdir(folder)", "time.sleep(0.002)", "os.rmdir(folder)")
    prelude = "import os, tempfile, time; folder = tempfile.gettempdir() + '/scratch'"
    provoke(way, *lines, prelude=prelude, single_threaded=True, trials=4, steps=2).assert_clean()


def test_sigint_that_is_lost_from_the_start_is_minor(provoke):
    finding = provoke("signals", "pass", setup="ignores_sigint()", trials=1).only("lost-signal")
    assert finding["minor"] and finding["title"].startswith("ignores_sigint leaves SIGINT ignored")


def test_workloads_own_sigint_handler_is_left_alone(provoke):
    run = provoke("signals", "swaps_handler()", prelude="import signal; signal.signal(signal.SIGINT, print)")
    run.assert_clean()
    assert run.left_unchecked("has a SIGINT handler of its own")


@pytest.mark.parametrize("way", ["locks", "gc", "fork", "signals", "shutdown"])
def test_finding_that_needs_no_provocation_names_none(provoke, gilroy, way):
    run = provoke(way, "assert ctx.iteration != 0", trials=1)
    finding = run.only("exception")
    assert "provocation" not in finding and not details(finding, "provoked")
    assert "provoke:" not in (run.folder / finding["folder"] / "scenario.yaml").read_text()


def test_long_step_still_ends_under_collections(provoke):
    provoke("gc", "kept = [[] for _ in range(500_000)]", steps=1, trials=1).assert_clean()


def test_single_threaded_plan_never_has_two_threads_in_a_step(gilroy):
    workload = gilroy.write(
        "alone.py",
        """
        def step(ctx):
            assert ctx.thread == 0
        """,
    )
    run = gilroy.run("--single-threaded", "--skip", "oom", "--trials", 40, workload)
    run.assert_clean()
    tried = set(run.scenario["parts"])
    assert {"memory", "churn", "hosts", "locks", "gc", "fork", "signals", "shutdown"} <= tried
    assert run.scenario["unchecked"] == []
    gilroy.run("--skip", "threads,schedules,churn,hosts,memory,oom", "--trials", 25, workload).assert_clean()


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("provoke: [forks]", [], 'case.yaml:2:11: unknown provocation "forks"; did you mean "fork"?'),
        ("provoke: gc\nschedule: serial", [], "case.yaml:2:10: provoke does not go with schedule serial"),
        (
            "provoke: first-calls\nthreads: {inference: 1}",
            [],
            "one inference thread does not go with a provocation",
        ),
        (
            "single_threaded: true\nthreads: {inference: 2}",
            [],
            "case.yaml:2:18: single_threaded does not go with several",
        ),
        (
            "threads: {inference: 2}",
            ["--single-threaded"],
            "case.yaml: --single-threaded does not go with several",
        ),
    ],
)
def test_contradiction_is_refused(gilroy, text, arguments, message):
    gilroy.write("work.py", "def step(ctx): pass")
    gilroy.write("case.yaml", f"workload: work.py\n{text}")
    done = gilroy("run", *arguments, "case.yaml")
    assert done.returncode == 2 and message in done.stderr, done.stderr
