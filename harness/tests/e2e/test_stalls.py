"""Deadlocks come with their evidence, and slow but correct code is left alone."""

import os
import subprocess
from pathlib import Path

import pytest


def waits(finding):
    return sorted(edge["waits_for"] for edge in finding["cycle"])


@pytest.mark.parametrize(
    ("function", "expected", "other"),
    [
        ("inverts_mutexes", ["a mutex", "a mutex"], "locks_backwards"),
        ("inverts_gil", ["a mutex", "the GIL"], "wants_gil_under_lock"),
        ("joins_with_gil", ["a join", "the GIL"], "wants_gil"),
        ("inverts_rwlock", ["a mutex", "a write lock"], "reads_then_locks"),
    ],
)
def test_cycle_is_given_edge_by_edge(planted, function, expected, other):
    finding = planted(function, threads={"churn": 2}).only("deadlock")
    assert waits(finding) == expected
    assert finding["culprit"]["function"] == function
    edges = [(edge["in"], edge["held_by"].rstrip(" 0123456789")) for edge in finding["cycle"]]
    assert edges == [(function, "worker thread"), (other, "inference thread")]


def test_cycle_is_found_while_other_threads_still_run(planted):
    ticker = (
        "import threading; threading.Thread(target=threading.Event().wait, args=[999], daemon=True).start()"
    )
    assert waits(planted("inverts_mutexes", prelude=ticker).only("deadlock")) == ["a mutex", "a mutex"]


def test_lock_with_no_owner_deadlocks_when_nothing_can_run(planted, any_python):
    run = planted("starts_pool", "waits_for_ever", python=any_python, threads={"churn": 1})
    assert run.only("deadlock")["culprit"]["function"] == "waits_for_ever"
    assert "3 other threads are waiting for work" in run.text


@pytest.mark.parametrize("schedule", ["plain", "delays", "serial", "blind"])
@pytest.mark.parametrize("host", ["native", "callback", "python"])
def test_python_locks_in_opposite_orders_deadlock(gilroy, host, schedule):
    workload = """
        import threading
        LOCKS, BOTH = [threading.Lock(), threading.Lock()], threading.Barrier(2)
        def step(ctx):
            with LOCKS[ctx.thread]:
                BOTH.wait()
                with LOCKS[1 - ctx.thread]:
                    pass
    """
    run = gilroy.scenario(workload, threads={"inference": 2, "churn": 1}, host=host, schedule=schedule)
    finding = run.only("deadlock")
    assert (finding["python"]["line"], len(finding["cycle"])) == (7, 2)


def test_every_thread_of_a_crowd_gets_its_python_stack(gilroy):
    workload = """
        import threading
        def sink(depth):
            sink(depth - 1) if depth else threading.Event().wait()
        def step(ctx):
            sink(ctx.thread)
    """
    finding = gilroy.scenario(workload, threads={"inference": 24}).only("deadlock")
    stacks = [finding, *(stack for stack in finding["stacks"] if stack["title"].startswith("inference"))]
    assert sorted(len(stack["python_stack"]) for stack in stacks) == list(range(4, 28))


def can_trace_children():
    """The kernel shows a process's system call only to one that may trace it."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
        try:
            return bool(Path(f"/proc/{child.pid}/syscall").read_text())
        except OSError:
            return False


def test_thread_that_blocks_signals_is_unwound_from_outside(planted):
    run = planted("inverts_unseen")
    functions = {frame["function"] for stack in run.only("deadlock")["stacks"] for frame in stack["stack"]}
    if not can_trace_children():
        pytest.skip("ptrace is denied here")
    assert "locks_with_signals_blocked" in functions
    assert "ptrace is denied" not in run.text


@pytest.fixture
def without_ptrace(compile_native, monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", str(compile_native("deny_ptrace.c") / "deny_ptrace.so"))
    monkeypatch.setenv("ASAN_OPTIONS", os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0")


@pytest.mark.parametrize("function", ["inverts_unseen", "waits_for_ever", "waits_on_private_condition"])
def test_without_ptrace_the_kind_stays_and_the_gap_is_named(planted, without_ptrace, function):
    run = planted(function)
    run.only("deadlock")
    assert "--cap-add=SYS_PTRACE" in run.text


@pytest.mark.parametrize("function", ["waits_on_shared_condition", "waits_on_shared_semaphore"])
def test_without_ptrace_a_wait_that_another_process_could_end_is_only_a_hang(
    planted, without_ptrace, function
):
    """Only the probe can tell then, by a bit whose place differs between releases of glibc."""
    assert planted(function, timeout="0.5s").only("hang")["title"].endswith("waits and makes no progress")


@pytest.mark.parametrize(
    "wait",
    [
        "bugs.holds_gil_for_long()",
        "bugs.holds_mutex_for_long()",
        "time.sleep(0.3)",
        "threading.Event().wait(0.3)",
        "done = threading.Event(); threading.Timer(0.3, done.set).start(); done.wait()",
        "subprocess.run(['sleep', '0.3'])",
        "os.popen('sleep 0.3; echo').read()",
        "s = mp.Semaphore(0); os.fork() or (time.sleep(0.3), s.release(), os._exit(0)); s.acquire()",
    ],
)
def test_long_wait_that_will_end_is_no_deadlock(gilroy, compile_native, wait):
    workload = f"import bugs, multiprocessing as mp, os, subprocess, threading, time\ndef step(ctx): {wait}"
    threads = {"inference": 1 if "fork" in wait else 2}
    gilroy.scenario(workload, path=[str(compile_native("bugs.c"))], steps=1, threads=threads).assert_clean()


def test_program_that_waits_for_an_alarm_is_no_deadlock(gilroy):
    script = """
        import signal, threading
        lock = threading.Lock()
        lock.acquire()
        signal.signal(signal.SIGALRM, lambda *_: lock.release())
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        lock.acquire()
    """
    gilroy.run("--", gilroy.write("alarm.py", script)).assert_clean()


def test_alarm_that_has_gone_off_no_longer_excuses_a_deadlock(gilroy):
    script = """
        import signal, threading
        signal.signal(signal.SIGALRM, lambda *_: None)
        signal.setitimer(signal.ITIMER_REAL, 0.001)
        threading.Event().wait()
    """
    assert gilroy.run("--", gilroy.write("stuck.py", script)).only("deadlock")["python"]["line"] == 5


def test_spinning_is_a_hang_that_says_so(planted):
    finding = planted("spins", timeout="0.5s").only("hang")
    assert finding["title"] == "spins spins and makes no progress"


def test_waiting_on_a_pipe_for_ever_is_a_hang_that_waits(gilroy):
    run = gilroy.scenario("import os\ndef step(ctx):\n    os.read(os.pipe()[0], 1)\n", timeout="0.5s")
    assert run.only("hang")["title"] == "step waits and makes no progress"


def test_hang_that_ends_when_its_stacks_are_taken_is_described_as_it_was(gilroy):
    workload = "import ctypes\ndef step(ctx):\n    ctypes.CDLL(None).sleep(600)\n"
    finding = gilroy.scenario(workload, timeout="0.5s", steps=1, trials=2).only("hang")
    details = {detail["label"]: detail["text"] for detail in finding["details"]}
    assert "when" not in details and "using -" not in details["stalled"]


def test_wait_that_keeps_the_world_from_stopping_is_a_deadlock(gilroy, free_threaded_python):
    workload = """
        import ctypes, gc, threading
        once, began = ctypes.c_int(), threading.Barrier(2)
        @ctypes.PYFUNCTYPE(None)
        def initialise():
            began.wait()
            while True:
                gc.collect()
        def step(ctx):
            if ctx.thread:
                began.wait()
            ctypes.PyDLL(None).pthread_once(ctypes.byref(once), initialise)
    """
    finding = gilroy.scenario(workload, threads={"inference": 2}, python=free_threaded_python).only(
        "deadlock"
    )
    assert waits(finding) == ["a pthread_once", "a stop of the world"]
    assert "waits for a pthread_once without detaching" in finding["title"]
