"""A suite's tests in threads: what is a library's race, and what is a test's own doing."""

import pytest
from suites import on_x86, replay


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
