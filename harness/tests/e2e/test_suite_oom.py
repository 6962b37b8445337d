"""A suite's tests under failed allocations: what is a wrong answer, and what was rightly reported."""

import pytest
from suites import by_test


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


def test_wrong_answer_in_a_subtest_is_seen(plan):
    tests = """
        EXPECTED = bugs.ignores_failure()
        class Case(unittest.TestCase):
            def test_it(self):
                with self.subTest(): self.assertEqual(bugs.ignores_failure(), EXPECTED)
    """
    assert plan(tests, how=("--oom", "library: bugs"), trials=None).only("oom")


def test_other_error_than_a_test_expects_is_no_wrong_answer(plan):
    tests = """
        def test_singular():
            with pytest.raises(ValueError, match="singular"):
                bugs.raises_another_error()
    """
    run = plan(tests, how=("--oom", "malloc"), trials=None)
    run.assert_clean()
    assert any(site["function"] == "raises_another_error" for site in run.scenario["sweeps"][0]["results"])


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
