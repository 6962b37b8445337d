"""What a finding is put down to: threads, a number of calls, or gilroy's own fork."""

import pytest

FAULTS = {"crash": "os.abort()", "exception": "raise KeyError", "mismatch": "value = 2"}


def faulty(kind, condition):
    return f"""
        import itertools, os, threading
        IMPORTED_BY = os.getpid()
        calls = itertools.count(1)
        def step(ctx):
            value = 1
            if {condition}:
                {FAULTS[kind]}
            ctx.output("value", value)
    """


def notes(finding):
    return " ".join(finding.get("notes", []))


@pytest.mark.parametrize("call", [51, 150])
@pytest.mark.parametrize("kind", FAULTS)
def test_fault_on_the_nth_call_is_no_race(gilroy, kind, call):
    run = gilroy.scenario(faulty(kind, f"next(calls) == {call}"), threads={"inference": 4}, steps=50)
    said = notes(run.only(kind))
    assert "a race" not in said
    assert ("on one thread" if kind == "mismatch" else "no race") in said


@pytest.mark.parametrize("kind", FAULTS)
def test_fault_that_needs_a_second_thread_is_a_race(gilroy, kind):
    run = gilroy.scenario(faulty(kind, "ctx.thread == 1"), threads={"inference": 2})
    assert "a race" in notes(run.only(kind))


@pytest.mark.parametrize("threads", [{"inference": 3}, {"inference": 1, "churn": 1}])
@pytest.mark.parametrize("kind", FAULTS)
def test_what_only_forking_causes_is_dropped_beside_other_threads(gilroy, kind, threads):
    run = gilroy.scenario(faulty(kind, "os.getpid() != IMPORTED_BY"), threads=threads, trials=2)
    run.assert_clean()
    assert "forking alone caused" in run.text


@pytest.mark.parametrize("kind", FAULTS)
def test_what_needs_both_threads_and_the_fork_says_that_it_was_forked(gilroy, kind):
    workload = faulty(kind, "ctx.thread == 1 and os.getpid() != IMPORTED_BY")
    run = gilroy.scenario(workload, threads={"inference": 2}, trials=2)
    assert not run.only(kind)["confirmed"]
    assert "only in trials that gilroy forked" in run.text
