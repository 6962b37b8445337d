"""With --plan, each test of a suite is a step, and gets the built-in plan."""

import textwrap

import pytest
from suites import by_test, replay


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


def test_fixture_with_a_subinterpreter_is_not_forked(gilroy, free_threaded_python, lent_pytest):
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
