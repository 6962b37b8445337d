"""A cycle through Python's locks is proved while other threads live, and nothing less is called one."""

import itertools
import os
import re
import subprocess
import sys
import textwrap

import limits
import pytest

PRELUDE = """\
import contextlib, os, queue, select, signal, threading, time
from concurrent.futures import ThreadPoolExecutor
def start(action, *arguments):
    thread = threading.Thread(target=action, args=arguments, daemon=True)
    thread.start()
    return thread
def take(outer, inner):
    with outer:
        both.wait()
        with inner:
            pass
def tick():
    while True:
        time.sleep(0.01)
a, b, both, pipe = threading.Lock(), threading.Lock(), threading.Barrier(2), os.pipe()[0]
"""
READER = "start(os.read, pipe, 1)\n"
INVERSION = "start(take, a, b); take(b, a)\n"
LOCK, RLOCK = "a threading.Lock", "a threading.RLock"


def run_program(gilroy, text, python=sys.executable):
    return gilroy.run("--", gilroy.write("program.py", PRELUDE + text), python=python, timeout=60)


def waits(run):
    return sorted(edge["waits_for"] for edge in run.only("deadlock")["cycle"])


def test_cycle_beside_living_threads_names_both_locks(gilroy, any_python):
    others = READER + "p = select.poll(); p.register(pipe); start(p.poll); start(tick)\n"
    run = run_program(gilroy, others + "print(a, b)\n" + INVERSION, any_python)
    assert waits(run) == [LOCK, LOCK]
    first, second = re.findall(r"object at (0x\w+)>", run.text)[:2]
    assert re.search(f"{first}, held by (worker )?thread", run.text)
    assert f"{second}, held by the main thread" in run.text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("with a:\n with a: pass", [LOCK]),
        ("a = threading.Condition()\n" + INVERSION, [LOCK, RLOCK]),
        (
            "a = threading.RLock(); a.acquire(); a.acquire(); a.release()\n"
            "start(take, b, a); both.wait()\nwith b: pass",
            [LOCK, RLOCK],
        ),
        (
            "signal.signal(signal.SIGALRM, lambda *_: None); signal.setitimer(0, 0.01, 0.01)\n" + INVERSION,
            [LOCK, LOCK],
        ),
    ],
)
def test_other_cycles_are_proved(gilroy, text, expected):
    assert waits(run_program(gilroy, READER + text)) == expected


def test_cycle_through_a_native_mutex_is_proved(gilroy):
    text = """
import ctypes
mutex, lock = ctypes.create_string_buffer(64), ctypes.CDLL(None).pthread_mutex_lock
def backwards():
    lock(mutex); both.wait()
    with a: pass
with a:
    start(backwards); both.wait(); lock(mutex)
"""
    assert waits(run_program(gilroy, READER + text)) == ["a mutex", LOCK]


def test_cycle_through_a_join_is_proved(gilroy, any_python):
    text = "with a:\n thread = start(take, b, a); both.wait(); thread.join()"
    assert waits(run_program(gilroy, READER + text, any_python)) == ["a join", LOCK]


@pytest.mark.parametrize(("text", "kind"), [(READER + INVERSION, "deadlock"), ("os.abort()", "crash")])
def test_program_that_came_by_an_exec_gives_one_finding(gilroy, text, kind):
    gilroy.write("next.py", PRELUDE + text)
    run = run_program(gilroy, "import sys; os.execv(sys.executable, [sys.executable, 'next.py'])")
    assert run.only(kind)["python"]["file"].endswith("next.py")


def test_cycle_in_a_worker_of_xdist_is_proved(gilroy):
    gilroy.write("test_stuck.py", PRELUDE + "def test_stuck():\n    " + INVERSION)
    run = gilroy.run("--", "-m", "pytest", "-n", "1", "test_stuck.py", timeout=60)
    assert waits(run) == [LOCK, LOCK]
    assert "gilroy: deadlock in test_stuck.py::test_stuck: 2 threads wait for each other" in run.text


def test_waits_that_another_thread_may_end_give_no_finding(gilroy, any_python):
    text = """
        def later(action, *arguments):
            threading.Timer(0.15, action, arguments).start()
        def cross(mine, other):
            mine.acquire(); both.wait(); other.acquire(); mine.release()
        thread = start(cross, a, b); later(a.release); cross(b, a); thread.join()

        a, b = threading.Lock(), threading.Lock()
        with a:
            later(a.release); a.acquire()

        def holds():
            with a:
                yield
        held = holds(); next(held); later(held.close)
        with a: pass

        stack = contextlib.ExitStack(); stack.enter_context(a); later(stack.close)
        with a: pass

        a, b = threading.RLock(), threading.RLock()
        with a:
            thread = start(take, b, a); both.wait()
            assert not b.acquire(timeout=0.15)
            thread.join(0.15)
        thread.join()

        ready, items, event = threading.Condition(), queue.Queue(), threading.Event()
        def notify():
            with ready: ready.notify()
        with ready, ready:
            later(notify); ready.wait()
        later(event.set)
        with ThreadPoolExecutor(2) as pool:
            got = pool.submit(items.get)
            pool.submit(lambda: items.put(event.wait()))
            assert got.result()
    """
    run_program(gilroy, READER + textwrap.dedent(text), any_python).assert_clean()


def test_more_held_locks_than_are_kept_is_said(gilroy):
    text = (
        f"held = [threading.RLock() for _ in range({limits.MAX_HELD_LOCKS + 1})]\nfor a in held: a.acquire()"
    )
    assert run_program(gilroy, text).left_unchecked("More Python locks were held")


def test_program_that_stands_still_is_described_and_goes_on(gilroy):
    text = "a.acquire(); start(tick); start(lambda: (os.read(0, 1), a.release()))\na.acquire()\n"
    program = gilroy.write("idle.py", PRELUDE + text)
    command = [gilroy.path, "run", "--python", sys.executable, "--out", gilroy.folder / "out", "--", program]
    reader, writer = os.pipe()
    with subprocess.Popen(
        ["timeout", "60", *command], stdin=reader, stderr=subprocess.PIPE, text=True
    ) as run:
        said = "".join(itertools.takewhile(lambda line: "goes on waiting" not in line, run.stderr))
        os.close(writer)
        run.communicate()
    os.close(reader)
    assert "the main thread waits for a lock with no owner, at idle.py:17 in <module>" in said
    assert "waits in read, at idle.py:16" in said
    assert run.returncode == 0
