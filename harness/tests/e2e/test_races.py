"""A race is named by its variable and by both threads' functions, and rightly shared memory is not."""

import json
import platform
import subprocess
import sys

import limits
import pytest

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="writes are followed on x86-64 alone")


def source(*lines, setup="pass"):
    """The first line of the step is line 7."""
    body = "".join(f"    {line}\n" for line in lines)
    head = f"import races\nPARAMS = [{{'n': 1}}, {{'n': 2}}]\ndef setup(ctx):\n    {setup}\n"
    return f"{head}def step(ctx):\n    n = ctx.params['n']\n{body}"


def calling(function):
    return source(f"ctx.output('value', races.{function}(n))")


@pytest.fixture
def hunt(gilroy, compile_native):
    def run(workload, *arguments, python=sys.executable, flags=(), **keys):
        path = [str(compile_native("races.c", *flags, python=python))]
        keys = {"schedule": "races", "trials": None, "steps": None, **keys}
        return gilroy.scenario(workload, *arguments, python=python, path=path, **keys)

    return run


def accesses(finding):
    return [(access["function"], access["write"]) for access in finding["race"]["accesses"]]


def replay(gilroy, run, *arguments):
    return gilroy.results_of("replay", run.folder / run.findings[0]["folder"], *arguments)


def test_static_variable_is_named_with_each_access(hunt, any_python, either_watch):
    run = hunt(calling("stashes"), python=any_python)
    finding = run.only("mismatch")
    race = finding["race"]
    assert (race["variable"], race["memory"], race["module"]) == ("scratch", "static", "races.so")
    assert accesses(finding) == [("stashes_kernel", write) for write in (True, True, False)]
    assert [access["thread"][-1] for access in race["accesses"]] == ["0", "1", "0"]
    assert {(access["gil"], access["python"]["line"]) for access in race["accesses"]} == {("released", 7)}
    assert race["accesses"][0]["line"] + 1 == race["accesses"][2]["line"]
    assert finding["culprit"]["function"] == "stashes_kernel" and finding["confirmed"]
    assert "stashes_kernel keeps its state in scratch, a static variable" in run.text
    assert race["then"].startswith('output "value" differs')
    assert run.scenario["unchecked"] == []


def test_counters_beside_the_variable_are_not_blamed(hunt):
    race = hunt(calling("counts_and_stashes")).only("mismatch")["race"]
    assert (race["variable"], sorted(race["group"])) == ("scratch", ["calls_before", "calls_between"])


@pytest.mark.parametrize(
    ("function", "kind", "variable", "note"),
    [
        ("copies", "mismatch", "text", "just after that write"),
        ("builds_lazily", "mismatch", "is_built", "between first calls"),
        ("points", "crash", "current", "just after that write"),
        ("increments", "mismatch", "total", "just before that write"),
        ("resizes_workspace", "mismatch", "a block from resizes_workspace_kernel", "just after that write"),
        ("uses_workspace", "mismatch", "a block from make_workspace", "just after that write"),
    ],
)
def test_each_sort_of_race_is_named(hunt, either_watch, function, kind, variable, note):
    finding = hunt(calling(function)).only(kind)
    assert (finding["race"]["variable"], finding["culprit"]["function"]) == (variable, f"{function}_kernel")
    assert accesses(finding)[1][0] == f"{function}_kernel"
    assert note in finding["notes"][0]


def test_state_of_the_c_library_is_blamed_on_its_caller(hunt):
    finding = hunt(calling("draws")).only("mismatch")
    assert finding["culprit"]["function"] == "draws_kernel"
    assert finding["race"]["module"].startswith("libc")


@pytest.mark.parametrize(
    ("setup", "shared"),
    [
        ("ctx.state['model'] = [0, Model()]", 'ctx.state["model"][1].pivots'),
        ("global MODEL; MODEL = Model()", "MODEL.pivots"),
    ],
)
def test_memory_is_named_by_its_path(hunt, either_watch, setup, shared):
    model = "class Model:\n    def __init__(self): self.pivots = bytearray(100)\n"
    run = hunt(source(f"ctx.output('value', races.shifts_in_place({shared}))", setup=setup) + model)
    finding = run.only("mismatch")
    assert (finding["race"]["variable"], finding["race"]["memory"]) == (shared, "state")
    assert accesses(finding)[:2] == [("shifts_in_place", True), ("shifts_in_place", False)]


def test_static_that_is_put_back_after_a_callback(hunt, any_python):
    run = hunt(source("ctx.output('value', races.calls_back(lambda: n))"), python=any_python)
    (finding,) = run.findings
    assert (finding["race"]["variable"], finding["race"]["accesses"][0]["gil"]) == ("callback", "held")


def test_block_that_is_put_back_after_a_callback(hunt):
    step = "ctx.output('depth', races.calls_back_on((ctx.state['solver'], lambda: n)))"
    finding = hunt(source(step, setup="ctx.state['solver'] = races.make_counter(0)")).only("mismatch")
    assert finding["title"].startswith('calls_back_on writes to memory behind ctx.state["solver"]')
    assert finding["race"]["allocated_by"]["function"] == "make_counter"


def test_inline_reference_count_without_the_gil(gilroy, hunt, any_python):
    setup = "ctx.state['list'] = []"
    run = hunt(source("races.counts_reference_unlocked(ctx.state['list'])", setup=setup), python=any_python)
    if "free-threading" in subprocess.check_output([any_python, "-VV"], text=True):
        pytest.skip("its counts are atomic")
    finding = run.only("gil-violation")
    assert finding["title"].endswith("changes a reference count without the GIL")
    assert (finding["culprit"]["function"], finding["python"]["line"]) == ("borrow", 7)
    assert replay(gilroy, run, "--trials", 3).summary["replay"]["hits"] == 3
    hunt(source("races.counts_reference(ctx.state['list'])", setup=setup), python=any_python).assert_clean()


@pytest.mark.parametrize("value", ["tuple(range(500))", "bytes(5000)", "type('Mine', (), {})"])
def test_inline_reference_count_of_an_object_too_large_for_a_pool(hunt, value):
    step = "races.counts_reference_unlocked(ctx.state['large'])"
    assert hunt(source(step, setup=f"ctx.state['large'] = {value}")).only("gil-violation")


@pytest.mark.parametrize(
    "function",
    [
        "locks",
        "locks_with_time_limit",
        "spins",
        "uses_atomics",
        "counts_beside_stale_type",
        "caches",
        "builds_once",
        "stashes_per_thread",
        "blocks_signals",
    ],
)
def test_rightly_shared_memory_gives_no_finding(hunt, function):
    run = hunt(calling(function))
    run.assert_clean()
    assert run.scenario["unchecked"] == []
    assert run.scenario["trials"] > 1 or function == "stashes_per_thread"


def test_counter_before_a_pointer_to_an_object_is_no_reference_count(hunt):
    hunt(source("races.counts_calls_of_object(step)")).assert_clean()


def test_counter_is_not_blamed_for_a_write_that_the_survey_cannot_see(hunt):
    run = hunt(source("ctx.output('depth', races.counts_beside_atomic(lambda: n))"))
    assert "race" not in run.only("mismatch")


def test_step_that_sleeps_is_waited_for(hunt):
    step = source("__import__('time').sleep(0.12)", "ctx.output('value', races.stashes(n))")
    assert hunt(step, trials=1).only("mismatch")["race"]["variable"] == "scratch"


def test_scratch_that_an_openmp_team_fills_is_named(hunt):
    run = hunt(calling("fills_in_parallel"), flags=["-fopenmp"], env={"OMP_WAIT_POLICY": "passive"})
    assert run.only("mismatch")["race"]["variable"] == "cells"


def test_string_that_the_cxx_library_writes_is_named(gilroy, compile_native):
    library = compile_native("shared_string.cpp") / "shared_string.so"
    workload = f"""
        import ctypes
        PARAMS = [1, 2]
        def step(ctx, library=ctypes.CDLL({str(library)!r})):
            ctx.output("length", library.repeat(ctx.params))
    """
    (finding,) = gilroy.scenario(workload, schedule="races", trials=None).findings
    assert (finding["race"]["variable"], finding["culprit"]["function"]) == ("text", "repeat")


def test_openmp_gives_no_finding(hunt):
    run = hunt(calling("sums_in_parallel"), flags=["-fopenmp"], env={"OMP_WAIT_POLICY": "passive"})
    run.assert_clean()
    assert run.scenario["trials"] > 1


def test_openblas_gives_no_finding(hunt):
    setup = "import numpy; ctx.state['a'] = numpy.sin(numpy.arange(40000.0)).reshape(200, 200)"
    run = hunt(source("ctx.output('product', ctx.state['a'] @ (n * ctx.state['a']))", setup=setup), trials=15)
    run.assert_clean()
    assert run.left_unchecked("writes to shared memory"), "it has far more than were held"


def test_race_under_a_python_lock_gives_no_finding(hunt):
    lock = "import threading; ctx.state['lock'] = threading.Lock()"
    hunt(source("with ctx.state['lock']: ctx.output('value', races.stashes(n))", setup=lock)).assert_clean()


def test_race_in_python_is_not_blamed_on_a_harmless_write(hunt):
    run = hunt(source("ctx.state['n'] = n", "races.uses_atomics(n)", "ctx.output('n', ctx.state['n'])"))
    assert "race" not in run.only("mismatch")


def test_bug_that_needs_no_threads_is_not_blamed_on_a_race(hunt):
    run = hunt(source("ctx.output('value', races.stashes(n))", "assert n == 1"))
    assert {finding["kind"]: "race" in finding for finding in run.findings}["exception"] is False


TWO_RACES = source("ctx.output('sum', races.stashes(n) + races.stashes_too(n))")


@pytest.mark.parametrize("keys", [{}, {"schedule": None, "plan": True}])
def test_two_races_with_one_harm_are_two_findings(hunt, keys):
    run = hunt(TWO_RACES, *(["--only", "races"] if keys else []), **keys)
    assert sorted(finding["race"]["variable"] for finding in run.findings) == ["scratch", "second_scratch"]
    assert len({finding["id"] for finding in run.findings}) == 2


# They outlive the steps, so that a stale one gives a wrong value and no crash.
CALLBACKS = source(
    "ctx.output('value', races.calls_back(ctx.state[n]))",
    setup="ctx.state.update({1: lambda: 1, 2: lambda: 2})",
)


def test_triage_names_the_race_and_keeps_the_old_ids(gilroy, hunt):
    keys = {"schedule": "delays", "threads": {"inference": 3}, "trials": 20, "steps": 20}
    named = hunt(CALLBACKS, **keys)
    (finding,) = named.findings
    assert finding["race"]["variable"] == "callback"
    assert {finding["kind"], *finding["race"]["kinds"]} == {"mismatch", "exception"}
    for kind in ("mismatch", "exception"):
        assert hunt(CALLBACKS, expect={"kind": kind}, **keys).status == 0

    plan = {"schedule": None, "plan": True, "trials": 20}
    unnamed = hunt(CALLBACKS, "--only", "schedules", "--skip", "races", **plan)
    assert {old["kind"] for old in unnamed.findings} == {"mismatch", "exception"}
    assert not any("race" in old for old in unnamed.findings)
    assert {old["id"] for old in unnamed.findings} <= set(finding["aliases"])


def test_skipping_threads_skips_races(hunt):
    plan = {"schedule": None, "plan": True, "trials": 12}
    assert "races" in hunt(calling("locks"), "--skip", "oom", **plan).scenario["parts"]
    assert "races" not in hunt(calling("locks"), "--skip", "oom,threads", **plan).scenario["parts"]


def test_replay_and_the_stored_scenario_fail_every_time(gilroy, hunt, either_watch):
    run = hunt(calling("counts_and_stashes"))
    again = replay(gilroy, run, "--trials", 20)
    assert (again.status, again.summary["replay"]["hits"]) == (1, 20)
    assert again.findings[0]["race"]["variable"] == "scratch"
    stored = gilroy.run("--trials", 20, run.folder / run.findings[0]["folder"] / "scenario.yaml")
    assert (stored.only("mismatch")["id"], stored.findings[0]["hits"]) == (run.findings[0]["id"], 20)


@pytest.mark.parametrize(("flags", "status"), [(["-O0"], 1), (["-DMOVED"], 1), (["-DMENDED"], 0)])
def test_replay_follows_a_race_into_another_build_and_tells_it_from_its_twin(
    gilroy, hunt, compile_native, flags, status
):
    run = hunt(TWO_RACES)
    folder = run.folder / next(f["folder"] for f in run.findings if f["race"]["variable"] == "scratch")
    scenario = folder / "scenario.yaml"
    rebuilt = scenario.read_text().replace(
        str(compile_native("races.c")), str(compile_native("races.c", *flags))
    )
    scenario.write_text(rebuilt)
    again = gilroy.results_of("replay", folder)
    assert again.status == status, again.text


def test_shrinking_says_that_the_hold_matters(gilroy, hunt):
    again = replay(gilroy, hunt(calling("stashes")), "--shrink", "--trials", 3)
    assert "needs 2 inference threads" in again.text
    assert "race" in gilroy.run(again.summary["replay"]["shrunk"]).only("mismatch")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"oom": {"mode": "sweep"}}, "schedule races does not go with failed allocations"),
        ({"threads": {"churn": 1}}, "churn threads"),
        ({"memory_checks": True}, "memory_checks"),
        ({"workload": None, "program": ["work.py"]}, "use blind"),
        ({"hold": {"warm": True}}, "hold needs the function"),
        ({"hold": {"function": "f"}, "schedule": "plain"}, "hold belongs to schedule races, not plain"),
    ],
)
def test_what_does_not_go_with_races_is_refused(gilroy, keys, words):
    gilroy.write("work.py", "def step(ctx): pass")
    gilroy.write("case.yaml", json.dumps({"workload": "work.py", "schedule": "races", **keys}))
    done = gilroy("run", "case.yaml")
    assert done.returncode == 2 and "case.yaml:1:" in done.stderr and words in done.stderr, done.stderr


def test_step_that_fails_only_in_the_survey_is_unchecked_and_no_finding(hunt):
    run = hunt(calling("fills_by_system_call"))
    run.assert_clean()
    assert run.left_unchecked("A step failed while its writes were being followed")
    assert run.left_unchecked("so later ones were not tried for races: it crashed in")


def test_writes_that_the_budget_leaves_out_are_unchecked(hunt):
    run = hunt(source("races.locks(n)", "races.uses_atomics(n)"), trials=1)
    assert run.left_unchecked("held at 1 of the 2 writes")


def test_too_many_instructions_are_unchecked(hunt):
    run = hunt(calling("writes_everywhere"), flags=[f"-DWRITERS={limits.MAX_SURVEYED_WRITES + 1}"], trials=1)
    assert run.left_unchecked("instructions wrote to memory that steps share")


def test_instruction_that_is_long_in_coming_to_shared_memory_is_unchecked(hunt):
    run = hunt(source(f"races.writes_own_then_shared({limits.MAX_HOLD_PASSES + 1})"), trials=1)
    assert run.left_unchecked("times before it wrote to shared memory")


def test_slow_survey_is_cut_short_and_unchecked(hunt):
    step = f"races.writes_pages({limits.MAX_SURVEY_SECONDS * 1000})"
    run = hunt(
        source(f"for _ in range(120): {step}", setup=step), hold={"function": "writes_pages_kernel"}, trials=1
    )
    assert run.left_unchecked("Following a step's writes took over")


def test_process_that_cannot_list_its_mappings_is_unchecked(hunt):
    run = hunt(
        source(
            "races.stashes(n)", setup="import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (0, 0))"
        )
    )
    run.assert_clean()
    assert run.left_unchecked("where pages can be protected")


def test_search_for_a_race_gives_up_and_says_so(hunt):
    # A trial has seven steps, and each instruction three holds.
    pause = f"__import__('time').sleep({limits.MAX_RACE_SEARCH_SECONDS / 10_000})"
    lines = ["races.writes_everywhere(n)", "ctx.state['n'] = n", pause, "assert ctx.state['n'] == n"]
    keys = {"schedule": "delays", "threads": {"inference": 3}, "steps": 50, "trials": 5}
    run = hunt(source(*lines), flags=["-DWRITERS=1000"], **keys)
    assert "race" not in run.only("exception")
    assert run.left_unchecked("gave up looking for the race")


def test_memory_past_the_walk_has_no_path(hunt):
    many = f"[[[] for _ in range(1000)] for _ in range({limits.MAX_NAMED_PARTS // 1000 + 1})]"
    setup = f"ctx.state.update(many={many}, deep=[[[bytearray(9)]]])"
    run = hunt(source("ctx.output('value', races.shifts_in_place(ctx.state['deep'][0][0][0]))", setup=setup))
    assert run.only("mismatch")["race"]["memory"] != "state"


def test_survey_goes_to_its_end_under_faulthandler(hunt):
    workload = """
        import faulthandler, numpy as np
        faulthandler.enable()
        def step(ctx): np.linalg.eig(np.arange(169.).reshape(13, 13))
    """
    assert not hunt(workload, trials=1).left_unchecked("A step failed while")


@pytest.mark.parametrize(
    "call",
    [
        "read(zero, at, 9)",
        "pread(zero, at, 9, 0)",
        "getrandom(at, 9, 0)",
        "syscall(318, at, 9, 0)",
        "ioctl(socket.fileno(), 0x541B, at) + 9",
        "ioctl(socket.fileno(), 0x8912, (ctypes.c_void_p * 2)(400, ctypes.cast(at, ctypes.c_void_p))) + 9",
    ],
)
def test_step_whose_system_call_fills_older_memory_is_surveyed_to_its_end(hunt, call):
    """FIONREAD fills its argument, and SIOCGIFCONF what that points to."""
    globals_ = (
        "import ctypes, os; libc, zero = ctypes.CDLL(None), os.open('/dev/zero', os.O_RDONLY)\n"
        "buffer = ctypes.create_string_buffer(b'1' * 20000); at = ctypes.byref(buffer, 10000)\n"
        "socket = __import__('socket').socket()\n"
    )
    run = hunt(source(f"assert libc.{call} == 9", "ctx.output('value', races.stashes(n))") + globals_)
    assert (run.only("mismatch")["race"]["variable"], run.scenario["unchecked"]) == ("scratch", [])


def test_librarys_own_race_is_not_blamed_on_an_allocator_that_it_calls(hunt, compile_native):
    helper = compile_native("races.c", "-DALLOCATOR", name="libpool.so") / "libpool.so"
    step = "ctx.output('depth', races.counts_beside_pool(lambda: n))"
    finding = hunt(source(step), flags=["-DPOOL", str(helper)]).only("mismatch")
    assert "race" not in finding, finding["title"]
