"""With --plan, each test of a suite is a step, and gets the built-in plan."""

import platform
import textwrap
from pathlib import Path

import pytest

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="writes and calls are followed on x86-64")


@pytest.fixture
def plan(gilroy, compile_native, monkeypatch):
    """The tests' text starts on line 2."""
    folders = [compile_native(f"{name}.c") for name in ("bugs", "leaks", "races")]
    monkeypatch.setenv("PYTHONPATH", ":".join(map(str, folders)))

    def run(tests, *options, only=None, trials=12, arguments=(), how=("--plan",)):
        head = "import bugs, leaks, races, os, threading, unittest, warnings, pytest"
        gilroy.write("test_suite.py", head + textwrap.dedent(tests))
        budget = [*(["--trials", trials] if trials else []), *(["--only", only] if only else [])]
        return gilroy.run(*how, *budget, *options, "--", "pytest", *arguments)

    return run


@pytest.fixture
def pytest_for_any_python(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(pytest.__file__).parents[1]))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def by_test(run):
    return {finding["test"].rpartition("::")[2]: finding["kind"] for finding in run.findings}


def replay(gilroy, run, finding):
    return gilroy.results_of("replay", "--trials", 1, run.folder / finding["folder"])


def test_each_finding_names_its_test_and_replays_it_alone(plan, gilroy):
    tests = """
        def test_crashes(): bugs.writes_to_null()
        def test_fine(): open("ran", "w").close()
        class Case(unittest.TestCase):
            def test_violates(self): bugs.drops_list()
        @pytest.mark.parametrize("size", ["a b"])
        def test_unchecked(size): bugs.trusts_malloc()
        def test_fails(): assert 1 == 2
    """
    run = plan(tests, only="oom-malloc")
    assert by_test(run) == {
        "test_crashes": "crash",
        "test_violates": "gil-violation",
        "test_unchecked[a b]": "oom",
        "test_fails": "exception",
    }, run.text
    assert sorted(finding["python"]["line"] for finding in run.findings) == [2, 5, 7, 8]
    assert all(finding["confirmed"] and not finding["minor"] for finding in run.findings)
    (gilroy.folder / "ran").unlink()
    assert [replay(gilroy, run, finding).status for finding in run.findings] == [1] * 4
    assert not (gilroy.folder / "ran").exists()


def test_replay_of_a_test_that_is_gone_tests_nothing(plan, gilroy):
    run = plan("\ndef test_old(): bugs.drops_list()", trials=1)
    gilroy.write("test_suite.py", "def test_new(): pass")
    assert replay(gilroy, run, run.only("gil-violation")).status == 125


def test_finding_is_not_put_down_to_forking_when_a_new_pytest_lacks_its_test(plan, gilroy):
    deselect = "def pytest_collection_modifyitems(items):\n    if len(items) == 1: items.clear()\n"
    gilroy.write("conftest.py", deselect)
    gilroy.write("test_other.py", "def test_fine(): pass")
    run = plan("\ndef test_unchecked(): bugs.trusts_malloc()", only="oom-malloc")
    assert by_test(run) == {"test_unchecked": "oom"} and not run.findings[0]["confirmed"]
    assert "forking alone" not in run.text


@on_x86
def test_race_on_a_static_variable_fails_the_run(plan, gilroy):
    tests = """
        def test_stash():
            for n in (1, 2): assert races.stashes(n) == n
    """
    run = plan(tests, only="races")
    finding = run.only("exception")
    assert finding["race"]["memory"] == "static" and run.status == 1
    assert replay(gilroy, run, finding).status == 1


@on_x86
def test_leak_and_falling_count_are_traced_but_not_a_tests_own_list(plan):
    tests = """
        KEPT, SHARED = [], object()
        HOLDERS = [SHARED] * 1000
        def test_leaks(): leaks.loses_block(1000)
        def test_keeps(): KEPT.append(bytes(900))
        def test_warns(): warnings.warn("again and again")
        def test_drops(): leaks.drops_reference(SHARED)
    """
    run = plan(tests, only="leaks")
    assert by_test(run) == {"test_leaks": "leak", "test_drops": "refcount"}, run.text
    assert {finding["culprit"]["function"] for finding in run.findings} == {"loses_block", "drops_reference"}


@on_x86
def test_tests_that_fill_one_static_variable_give_one_finding(plan):
    tests = "".join(f"\ndef test_{name}(): leaks.registers(0)" for name in "ab")
    assert plan(tests, only="leaks").only("leak")["hits"] == 2


def test_sweep_strikes_a_suite_of_one_test_at_once(plan):
    tests = "\ndef test_one(): bytes(300_000); bugs.trusts_malloc()"
    run = plan(tests, how=("--oom", "malloc"), trials=1)
    assert run.only("oom")["culprit"]["function"] == "trusts_malloc"


def test_call_site_is_swept_in_one_test_only(plan):
    tests = "\n@pytest.mark.parametrize('n', range(5))\ndef test_each(n): bugs.checks_malloc()"
    run = plan(tests, how=("--oom", "library: bugs"), trials=None)
    run.assert_clean()
    assert (run.scenario["trials"], run.scenario["sweeps"][0]["covered"]) == (5 + 1 + 1, 1)


def test_assertion_that_a_swallowed_failure_breaks_is_a_wrong_answer(plan):
    tests = """
        def test_careless(): bugs.ignores_failure()
        def test_wrong(): assert bugs.ignores_failure() == EXPECTED
        def test_right():
            try: bugs.checks_malloc()
            except Exception: assert False
        EXPECTED = bugs.ignores_failure()
    """
    finding = plan(tests, how=("--oom", "library: bugs"), trials=None).only("oom")
    assert (finding["fault"]["outcome"], finding["test"]) == ("wrong-answer", "test_suite.py::test_wrong")


def test_fixtures_are_set_up_once_for_all_trials_and_once_for_pytests_own_run(plan, gilroy):
    tests = """
        def log(word):
            with open("log", "a") as file: file.write(word + " ")
        @pytest.fixture(scope="session")
        def whole(): log("open"); yield; log("close")
        @pytest.fixture
        def own(whole): log("up"); yield; log("down")
        def test_a(own): pass
        def test_b(own): pass
    """
    plan(tests, only="threads", trials=3).assert_clean()
    assert (gilroy.folder / "log").read_text() == "open up down up down close " * 2


@pytest.mark.parametrize("options", [(), ("--jobs", 2)])
def test_right_tests_of_many_sorts_are_silent(plan, options):
    tests = """
        @pytest.fixture
        def filled(tmp_path): (tmp_path / "given").write_text("given")
        def test_own_folder(tmp_path, filled):
            (tmp_path / "made").mkdir()
            assert (tmp_path / "given").read_text() == "given"
        @pytest.fixture
        def items(): return []
        def test_once(items): items.append(1); assert items == [1]
        @pytest.mark.skip
        def test_skipped(): bugs.writes_to_null()
        def test_skips(): pytest.skip()
        @pytest.mark.xfail
        def test_expected(): assert False
        def test_prints(capsys): print("x"); assert capsys.readouterr().out == "x\\n"
        @pytest.fixture
        def database(): import sqlite3; return sqlite3.connect(":memory:")
        def test_own_thread(database): database.execute("select 1")
    """
    run = plan(tests, *options, only="threads,schedules,races", trials=5)
    run.assert_clean()
    assert run.left_unchecked("In 1 of 7 tests, as in test_suite.py::test_once: It does not always pass")
    assert run.left_unchecked("In 2 of 7 tests, as in test_suite.py::test_prints: It is marked or seen")


def test_harm_in_teardown_is_found_and_names_its_own_test(plan, gilroy):
    tests = """
        @pytest.fixture
        def violating(): yield; bugs.drops_list()
        @pytest.fixture(scope="session")
        def crashing(): yield; bugs.writes_to_null()
        def test_a(violating): pass
        def test_b(): pass
        def test_c(crashing): pass
    """
    run = plan(tests, only="calm", trials=1)
    assert by_test(run) == {"test_a": "gil-violation", "test_c": "crash"}, run.text
    assert "forking" not in run.text and not run.scenario["unchecked"]
    assert [replay(gilroy, run, finding).status for finding in run.findings] == [1, 1]


def test_each_test_that_pytest_fails_is_a_finding(plan):
    tests = """
        class Plain(unittest.TestCase):
            def test_subtest(self):
                with self.subTest(): self.assertEqual(1, 2)
        class Async(unittest.IsolatedAsyncioTestCase):
            async def test_async(self): self.assertEqual(1, 2)
        @pytest.fixture
        def strict(): yield; assert False
        def test_teardown(strict): pass
        @pytest.mark.xfail(strict=True)
        def test_passes(): pass
        @pytest.mark.xfail(False, reason="elsewhere")
        def test_condition(): assert False
        @pytest.mark.xfail(raises=KeyError)
        def test_other_error(): assert False
    """
    names = "subtest async teardown passes condition other_error".split()
    assert by_test(plan(tests, only="calm", trials=1)) == {f"test_{name}": "exception" for name in names}


def test_wrong_answer_in_a_subtest_is_seen(plan):
    tests = """
        EXPECTED = bugs.ignores_failure()
        class Case(unittest.TestCase):
            def test_it(self):
                with self.subTest(): self.assertEqual(bugs.ignores_failure(), EXPECTED)
    """
    assert plan(tests, how=("--oom", "library: bugs"), trials=None).only("oom")


@pytest.mark.parametrize(
    ("test", "words"),
    [
        ("def test_it(one_item): one_item.get()", "It waits for ever when its body is run again"),
        (
            "def test_first(): os.seen = 1\n        def test_it(): os.seen",
            "It passes under pytest, but not as a step",
        ),
        ("def test_it(): pytest.raises(OSError, input)", "It passes under pytest, but not as a step"),
    ],
)
def test_right_test_that_is_no_step_is_unchecked(plan, test, words):
    tests = f"""
        @pytest.fixture
        def one_item(): import queue; items = queue.Queue(); items.put(1); return items
        def test_marks_itself(request): request.applymarker(pytest.mark.xfail); assert False
        {test}
    """
    run = plan(tests, only="calm", trials=2)
    assert (run.status, run.findings) == (0, []) and run.left_unchecked(words), run.text


def test_doctest_can_be_repeated(plan):
    tests = '\ndef double(n):\n    """\n    >>> double(2)\n    4\n    """\n    return 2 * n'
    run = plan(tests, only="calm", trials=2, arguments=["--doctest-modules"])
    assert run.status == 0 and not run.left_unchecked("run again"), run.text


SHARES = """
@pytest.fixture
def slot(): return {{}}
{}
def test_shares(slot):
    slot["owner"] = threading.get_ident(); threading.Event().wait(0.001)
    assert slot["owner"] == threading.get_ident()
"""


def test_failure_that_a_shared_fixture_may_cause_is_unchecked_unless_it_is_asked_for(plan):
    run = plan(SHARES.format(""), only="threads", trials=1)
    assert (run.status, run.findings) == (0, []) and run.left_unchecked("It fails in threads")
    run = plan(SHARES.format(""), "--fail-on", "exception", only="threads", trials=1)
    assert not run.only("exception")["minor"] and run.status == 1


SHIFTS = """
@pytest.fixture(scope="{}")
def pivots(): return bytearray(1)
def test_shifts(pivots): assert races.shifts_in_place(pivots) == 1
"""
SHIFTS_SELF = """
class TestIt(unittest.TestCase):
    def setUp(self): self.pivots = bytearray(1)
    def test_shifts(self): assert races.shifts_in_place(self.pivots) == 1
"""
SHIFTS_UNSEEN = """
@pytest.fixture
def get_pivots(): pivots = bytearray(1); return lambda: pivots
def test_shifts(get_pivots): assert races.shifts_in_place(get_pivots()) == 1
"""


@on_x86
@pytest.mark.parametrize(
    "tests", [SHIFTS.format("function"), SHIFTS_SELF, SHIFTS_UNSEEN], ids=["fixture", "self", "unseen"]
)
def test_race_on_what_was_made_for_one_test_is_unchecked_unless_it_is_asked_for(plan, tests):
    run = plan(tests, only="races")
    assert run.findings == [] and run.left_unchecked("shifts_in_place writes to"), run.text
    assert plan(tests, "--fail-on", "exception", only="races").only("exception")["race"]


@on_x86
@pytest.mark.parametrize(
    "tests",
    [
        SHIFTS.format("module"),
        "\n@pytest.mark.parametrize('pivots', [bytearray(1)])\n" + SHIFTS.splitlines()[-1],
    ],
    ids=["fixture", "parameter"],
)
def test_race_on_what_tests_share_is_a_finding(plan, tests):
    assert plan(tests, only="races").only("exception")["race"]["variable"] == 'ctx.state["pivots"]'


@on_x86
def test_crash_on_what_was_made_for_one_test_is_a_finding(plan):
    tests = SHIFTS.format("function").replace("== 1", "== 1 or bugs.writes_to_null()")
    run = plan(tests, only="races")
    assert run.only("crash")["race"] and run.status == 1


def test_crashes_off_the_main_thread_are_one_finding_and_no_race(plan, gilroy):
    tests = "\ndef test_a(): bugs.needs_main_thread()\ndef test_b(): bugs.needs_main_thread_too()"
    run = plan(tests, only="threads", trials=2)
    finding = run.only("crash")
    assert finding["title"] == "abort in needs_main_thread, on any thread but the main one"
    assert len(finding["places"]) == 2 and "probably a race" not in run.text
    assert replay(gilroy, run, finding).status == 1


@pytest.mark.parametrize(
    ("mark", "arguments"),
    [
        ("@pytest.mark.thread_unsafe(reason='shares')", []),
        ("@pytest.mark.parallel_threads(1)", []),
        ("@pytest.mark.parallel_threads_limit(1)", []),
        ("@(lambda test: setattr(test, '__thread_safe__', False) or test)", []),
        ("", ["-o", "thread_unsafe_fixtures=other slot"]),
        ("", ["-o", "thread_unsafe_functions=threading.Event"]),
    ],
)
@pytest.mark.parametrize("how", [("--plan", "--only", "threads"), ("--threads", 4)], ids=lambda how: how[0])
def test_test_that_is_said_to_be_unsafe_has_one_thread(plan, mark, arguments, how):
    plan(SHARES.format(mark), how=how, trials=1, arguments=["--strict-markers", *arguments]).assert_clean()


def test_limit_on_threads_is_kept(plan):
    tests = """
        @pytest.fixture
        def thread_index(): return 0
        @pytest.mark.parallel_threads_limit(2)
        def test_two(thread_index): thread_index == 1 and bugs.drops_list(); thread_index > 1 and os.abort()
    """
    plan(tests, only="threads", trials=3).only("gil-violation")


def test_fixture_with_a_thread_is_not_forked(plan):
    tests = """
        from concurrent.futures import ThreadPoolExecutor
        @pytest.fixture
        def pool():
            with ThreadPoolExecutor(1) as pool: pool.submit(int).result(); yield pool
        def test_pool(pool): assert pool.submit(int).result() == 0
        def test_after(): bugs.drops_list()
    """
    run = plan(tests, only="threads", trials=1)
    assert by_test(run) == {"test_after": "gil-violation"} and run.left_unchecked("needs a new pytest")


def test_fixture_that_crashes_or_raises_is_a_finding_and_the_rest_go_on(plan):
    tests = """
        @pytest.fixture
        def crashing(): bugs.writes_to_null()
        @pytest.fixture
        def raising(): raise KeyError("setup")
        def test_a(crashing): pass
        def test_b(raising): pass
        def test_c(): bugs.drops_list()
    """
    assert by_test(plan(tests, trials=1)) == {
        "test_a": "crash",
        "test_b": "exception",
        "test_c": "gil-violation",
    }


@pytest.mark.parametrize(
    "how", [("--plan", "--only", "oom-malloc"), ("--oom", "malloc")], ids=lambda how: how[0]
)
def test_under_xdist(plan, how):
    tests = "\ndef test_a(): pass\ndef test_b(): bugs.trusts_malloc()"
    assert by_test(plan(tests, how=how, arguments=["-n", 2])) == {"test_b": "oom"}


def test_shards_share_the_tests(plan):
    tests = "\ndef test_a(): bugs.drops_list()\ndef test_b(): bugs.writes_to_null()"
    runs = [plan(tests, "--shard", f"{shard}/2", trials=1) for shard in (1, 2)]
    assert [by_test(run) for run in runs] == [{"test_a": "gil-violation"}, {"test_b": "crash"}]


def test_tests_that_the_duration_does_not_reach_are_listed(plan):
    tests = "\n@pytest.mark.parametrize('n', range(400))\ndef test_slow(n): threading.Event().wait(0.2)"
    run = plan(tests, "--duration", "1s", trials=None)
    assert (
        run.status == 0 and run.left_unchecked("The time ran out before ") and run.left_unchecked("It takes ")
    )


@pytest.mark.parametrize(
    ("tests", "arguments", "words"),
    [
        ("", [], "pytest collected none"),
        ("\ndef test_a(): pytest.skip()", [], "every one was skipped"),
        ("\ndef test_a(): pass", ["--no-such-option"], "unrecognized arguments: --no-such-option"),
    ],
)
def test_suite_in_which_no_test_ran_tests_nothing(plan, tests, arguments, words):
    run = plan(tests, arguments=arguments)
    assert run.status == 125 and words in run.scenario["reason"], run.text


def test_file_that_cannot_be_collected_is_listed(plan, gilroy):
    gilroy.write("test_broken.py", "import absent")
    run = plan("\ndef test_a(): bugs.drops_list()", trials=1)
    assert run.only("gil-violation") and run.left_unchecked("could not collect test_broken.py")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--plan", "--", "-V"], "--plan is for a test suite"),
        (["--plan", "work.py"], "--plan is for pytest after --"),
        (["--plan", "--oom", "malloc", "--", "-m", "pytest"], "--plan has its own sweeps"),
        (["case.yaml"], "case.yaml:2:7: test is for a test suite"),
    ],
)
def test_bad_option_is_refused(gilroy, arguments, message):
    gilroy.write("work.py", "def step(ctx): pass")
    gilroy.write("case.yaml", "workload: work.py\ntest: a\n")
    done = gilroy("run", *arguments)
    assert done.returncode == 2 and message in done.stderr, done.stderr


@pytest.mark.parametrize(("function", "forks"), [("starts_jemallocs_thread", True), ("starts_pool", False)])
def test_allocators_own_thread_does_not_keep_trials_from_being_forked(plan, function, forks):
    run = plan(f"\nbugs.{function}()\ndef test_nothing(): pass", only="threads", trials=1)
    assert run.left_unchecked("each trial needs a new pytest") != forks, run.text


def test_other_error_than_a_test_expects_is_no_wrong_answer(plan):
    tests = """
        def test_singular():
            with pytest.raises(ValueError, match="singular"):
                bugs.raises_another_error()
    """
    run = plan(tests, how=("--oom", "malloc"), trials=None)
    run.assert_clean()
    assert any(site["function"] == "raises_another_error" for site in run.scenario["sweeps"][0]["results"])


def test_native_container_that_a_test_adds_to_is_no_leak(plan):
    tests = """
        from ctypes import PyDLL, c_void_p
        HEAD, malloc = c_void_p(), PyDLL(None).malloc
        malloc.restype = c_void_p
        def test_adds():
            node = malloc(64)
            c_void_p.from_address(node).value, HEAD.value = HEAD.value, node
        def test_loses(): leaks.loses_block(64)
    """
    assert by_test(plan(tests, only="leaks")) == {"test_loses": "leak"}


def test_failure_that_a_finalizer_cannot_raise_is_no_wrong_answer(plan):
    tests = """
        class Logs(list):
            def __del__(self): self[0].append(bugs.checks_malloc())
        def test_finalizes():
            log = []
            Logs([log])
            assert log
    """
    run = plan(tests, how=("--oom", "malloc"), trials=None)
    assert run.findings == [] and run.scenario["sweeps"][0]["covered"], run.text


@pytest.mark.parametrize(
    "check",
    ["worker.join(); assert done.is_set()", "assert done.wait(60); worker.join()"],
    ids=["joins", "waits"],
)
def test_failure_that_ends_a_tests_own_thread_is_no_finding(plan, check):
    tests = f"""
        def work(done):
            try: bugs.checks_malloc()
            except MemoryError: return
            done.set()
        def test_it():
            done = threading.Event()
            worker = threading.Thread(target=work, args=[done]); worker.start()
            {check}
    """
    run = plan(tests, how=("--oom", "malloc"), trials=None)
    results = [result for sweep in run.scenario["sweeps"] for result in sweep["results"]]
    assert "checks_malloc" in [result["function"] for result in results]
    assert [finding for finding in run.findings if not finding["minor"]] == [], run.text


def test_audit_that_would_outlast_the_duration_is_left_out(plan):
    tests = "\ndef test_slow(): leaks.loses_block(1000); threading.Event().wait(0.2)"
    run = plan(tests, "--duration", "20s", only="leaks", trials=None)
    assert run.findings == [] and run.left_unchecked("too slow to audit"), run.text


def test_dictionaries_and_files_that_a_test_keeps_are_no_leak(plan):
    tests = """
        KEPT = []
        def test_keeps_dictionary(): KEPT.append({1: 1})
        def test_keeps_file():
            KEPT.append([])
            KEPT[-1].append(open(os.devnull))
        def test_loses_file(): os.open(os.devnull, os.O_RDONLY)
        def test_loses_block(): KEPT.append(open(os.devnull)); leaks.loses_block(1000)
    """
    run = plan(tests, only="leaks")
    assert by_test(run) == {"test_loses_file": "leak", "test_loses_block": "leak"} and run.left_unchecked(
        "what stays open"
    )


@on_x86
def test_descriptor_that_one_test_may_keep_is_a_leak_in_the_next(plan):
    tests = """
        KEPT = []
        def test_keeps(): KEPT.append(bytes(900)); leaks.loses_descriptor(0)
        def test_loses():
            os.pipe()
            leaks.loses_descriptor(0)
    """
    run = plan(tests, only="leaks")
    assert by_test(run) == {"test_loses": "leak"} and len(run.findings) == 2, run.text


def test_fixture_with_a_subinterpreter_is_not_forked(gilroy, free_threaded_python, pytest_for_any_python):
    tests = """
        import _interpreters, pytest
        @pytest.fixture
        def other(): yield (made := _interpreters.create()); _interpreters.destroy(made)
        def test_it(other): _interpreters.run_string(other, "1")
    """
    gilroy.write("test_suite.py", textwrap.dedent(tests))
    options = ["--plan", "--only", "leaks", "--trials", 1, "--", "-m", "pytest"]
    run = gilroy.run(*options, python=free_threaded_python)
    assert run.left_unchecked("each trial needs a new pytest") and run.status == 0, run.text


def test_failure_that_python_code_warns_of_or_passes_over_is_no_wrong_answer(plan):
    tests = """
        import glob
        def test_scores():
            try:
                score = bugs.checks_malloc() or 1
            except MemoryError as error:
                score = warnings.warn(f"A fit failed: {error!r}")
            assert score == 1
        def test_lists(): assert glob.glob("*.py")
        def test_ignores(): assert bugs.ignores_failure() == RIGHT
        RIGHT = bugs.ignores_failure()
    """
    assert by_test(plan(tests, how=("--oom", "malloc"), trials=None)) == {"test_ignores": "oom"}


def test_what_a_test_leaves_with_atexit_is_no_leak(gilroy, free_threaded_python, pytest_for_any_python):
    gilroy.write("test_suite.py", "import atexit, os\ndef test_it(): atexit.register(len, str(os.getpid()))")
    run = gilroy.run(
        "--plan", "--only", "leaks", "--trials", 2, "--", "-m", "pytest", python=free_threaded_python
    )
    run.assert_clean()
    assert run.scenario["parts"] == {"leaks": 1}
