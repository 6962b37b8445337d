"""A cycle of locks is forced however narrow its window, and what only looks like one is not reported."""

import subprocess
import sys

import limits
import pytest


@pytest.fixture
def ordered(gilroy, compile_native):
    """Runs a step of these lines, from line 4 on, beside native/locks.c."""

    def run(*lines, prelude="", arguments=(), python=sys.executable, **keys):
        body = "".join(f"    {line}\n" for line in lines)
        keys = {"provoke": ["locks"], "trials": 2, "steps": None, **keys}
        path = [str(compile_native("locks.c", python=python))]
        text = f"from locks import *\n{prelude}\ndef step(ctx):\n{body}"
        return gilroy.scenario(text, *arguments, python=python, path=path, **keys)

    return run


def without_gil(*orders):
    return [f"without_gil('{order}')" for order in orders]


def holds(python, condition):
    return subprocess.check_output([python, "-c", f"import sys; print({condition})"], text=True) == "True\n"


def details(finding, label):
    return [detail["text"] for detail in finding["details"] if detail["label"] == label]


def forced(run):
    finding = run.only("deadlock")
    assert finding["provocation"] == "locks" and finding["confirmed"] and run.status == 1
    assert all(wait["held_by"] for wait in finding["cycle"][:2]), run.text
    return finding


def test_narrow_inversion_is_forced_with_both_acquisitions(ordered, any_python):
    finding = forced(ordered("insert()", "evict()", python=any_python, trials=1))
    assert finding["title"] == "2 threads wait for each other, in evict and insert"
    taken = sorted(text.split(", by inference thread ")[0] + text[-7:] for text in details(finding, "taken"))
    assert taken == ["a mutex (cache_lock)n evict", "a mutex (table_lock) insert"]
    stacks = [stack for stack in finding["stacks"] if " took " in stack["title"]]
    assert sorted(stack["stack"][0]["function"] for stack in stacks) == ["evict", "insert"]


def test_forced_deadlock_replays_every_time(ordered, gilroy):
    run = ordered("insert()", "evict()")
    replay = gilroy.results_of("replay", "--trials", 20, run.folder / forced(run)["folder"])
    assert (replay.summary["replay"]["hits"], replay.summary["replay"]["tries"]) == (20, 20)


def test_stored_scenario_fails_with_another_seed(ordered, gilroy):
    run = ordered("insert()", "evict()")
    stored = run.folder / forced(run)["folder"] / "scenario.yaml"
    assert forced(gilroy.run("--trials", 1, stored, seed=5))["id"] == forced(run)["id"]


@pytest.mark.parametrize(
    "orders",
    [
        ("w0 m0", "m0 w0"),
        ("r0 m0", "m0 w0"),
        ("p0 p1", "p1 p0"),
        ("t0 m1", "m1 m0"),
        ("M0 M1", "M1 M0"),
        ("P0 P1", "P1 P0"),
        ("m0 m1", "m1 m2", "m2 m0"),
        ("m0 m1", "m1 m2", "m2 m3", "m3 m0"),
        ("r5 m0 m1", "r5 m1 m0"),
    ],
    ids=" | ".join,
)
def test_cycle_of_any_locks_is_forced(ordered, orders):
    finding = forced(ordered(*without_gil(*orders), trials=1))
    assert len(finding["cycle"]) == len(orders)


@pytest.mark.parametrize("sort", "mwph")
def test_inversion_with_the_gil_is_forced_past_harmless_waits(ordered, sort):
    harmless = f"for _ in range(20): without_gil('{sort}0')"
    run = ordered(harmless, f"without_gil('{sort}0 G')", harmless, f"with_gil('{sort}0')", harmless, trials=1)
    assert forced(run)["title"].startswith("take holds the GIL and waits for ")
    assert forced(run)["title"].endswith(", while nest waits for the GIL")


def test_python_code_under_a_lock_counts_as_wanting_the_gil(ordered, any_python):
    run = ordered("calls_back(lambda: 0)", "with_gil('m0')", trials=1, python=any_python)
    if holds(any_python, "'t' in sys.abiflags"):
        run.assert_clean()
        return
    assert forced(run)["title"].endswith("waits for a mutex, while calls_back waits for the GIL")


def test_python_locks_in_both_orders_are_forced(ordered, any_python):
    prelude = "import threading; a, b = threading.Lock(), threading.RLock()"
    finding = forced(ordered("with a, b: pass", "with b, a: pass", prelude=prelude, python=any_python))
    lines = [stack["python_stack"][0]["line"] for stack in finding["stacks"] if " took " in stack["title"]]
    assert sorted(lines) == [4, 5]


def test_pymutex_is_followed_once_threads_have_met_at_it(ordered, any_python):
    if holds(any_python, "sys.version_info < (3, 13)"):
        pytest.skip("PyMutex is new in 3.13")
    meet = "for _ in range(50): without_gil('y0 G'); without_gil('y1 G')"
    finding = ordered(meet, *without_gil("y0 y1", "y1 y0"), python=any_python, trials=4).only("deadlock")
    assert {wait["waits_for"] for wait in finding["cycle"]} == {"a PyMutex"}


def test_pthread_once_that_drops_the_gil_is_forced(ordered):
    assert "waits for a pthread_once" in forced(ordered("initialises_once(False)"))["title"]


@pytest.mark.parametrize(
    ("flags", "words"), [((), "a C++ static's guard"), (("-static-libstdc++", "-Wl,-Bsymbolic"), "a futex")]
)
def test_static_whose_initialiser_drops_the_gil_is_forced(ordered, compile_native, flags, words):
    library = compile_native("static_guard.cpp", *flags) / "static_guard.so"
    prelude = (
        f"import ctypes; held, free = ctypes.PyDLL('{library}'), ctypes.CDLL('{library}'); held.cached_type"
    )
    title = forced(ordered("held.cached_type()", prelude=prelude))["title"]
    assert title.startswith(f"cached_type holds the GIL and waits for {words}, while ")
    ordered("free.cached_type()", prelude=prelude).assert_clean()


def test_constructor_that_takes_the_gil_is_forced_against_dlopen(ordered, compile_native):
    plugin = compile_native("locks.c", "-DTAKES_GIL_AS_IT_LOADS", name="plugin.so") / "plugin.so"
    run = ordered(f"loads_without_gil('{plugin}')", "ctypes.CDLL(None)", prelude="import ctypes", trials=1)
    assert "holds the GIL and waits for the loader's lock" in forced(run)["title"]


def test_librarys_own_worker_is_held_against_a_single_thread(ordered):
    steps = ("submit('m0 G')", "sum(range(1000))", "with_gil('m0')", "finish()")
    finding = ordered(*steps, single_threaded=True, trials=1).only("deadlock")
    assert sorted(wait["thread"].split()[0] for wait in finding["cycle"]) == ["inference", "worker"]


def test_deadlock_that_plain_threads_meet_is_then_forced(ordered):
    run = ordered(
        "without_gil('m0 G')",
        "with_gil('m0')",
        provoke=None,
        threads={"inference": 4},
        steps=10**6,
        schedule="plain",
        trials=1,
    )
    assert "provoke: [locks-later]" in (run.folder / forced(run)["folder"] / "scenario.yaml").read_text()


@pytest.mark.parametrize(
    "lines",
    [
        without_gil("m0 m1", "m0 m1 m2", "m1 m2"),
        without_gil("m0 m1", "m1 t0"),
        without_gil("m2 m0 m1", "m2 m1 m0"),
        without_gil("h0 m0 m1", "h0 m1 m0"),
        without_gil("r0 r1", "r1 r0"),
        ["with_gil('m0 m1')", "with_gil('m1 m0')"],
        ["with gate: without_gil('m0 m1'); without_gil('m1 m0')"],
        ["calls_back(lambda: 0)", "tries_and_then_waits()"],
        ["swaps_own_locks()"],
        ["initialises_once(True)"],
    ],
    ids=" | ".join,
)
def test_order_that_cannot_deadlock_is_silent(ordered, lines):
    run = ordered(*lines, prelude="import threading; gate = threading.Lock()")
    run.assert_clean()
    assert run.scenario["unchecked"] == []


def test_thread_that_polls_for_a_held_lock_is_not_left_to_hang(ordered):
    lines = (
        "while not lock.acquire(blocking=False): time.sleep(0.001)",
        "without_gil('m0')",
        "lock.release()",
    )
    ordered(*lines, prelude="import threading, time; lock = threading.RLock()", trials=1).assert_clean()


@pytest.mark.parametrize("period", [2, 3])
def test_orders_of_different_steps_are_forced(ordered, period):
    forced(ordered(f"insert() if ctx.iteration % {period} else evict()", trials=1))


def test_order_of_a_first_call_alone_is_minor(ordered):
    run = ordered(
        "if next(calls) == 0: evict()",
        "insert()",
        prelude="import itertools; calls = itertools.count()",
        trials=1,
    )
    finding = run.only("lock-order")
    assert finding["minor"] and run.status == 0
    assert details(finding, "order") == [
        "evict takes a mutex (table_lock) while holding a mutex (cache_lock), in a first call",
        "insert takes a mutex (cache_lock) while holding a mutex (table_lock)",
    ]


def test_cycle_that_needs_more_threads_than_given_is_minor(ordered):
    run = ordered(*without_gil("m0 m1", "m1 m2", "m2 m0"), threads={"inference": 2}, trials=1)
    assert run.only("lock-order")["notes"] == ["To force it would take 3 inference threads."]


def chain(count):
    return " ".join(f"m{number}" for number in range(count))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"without_gil('{chain(limits.MAX_NESTED_LOCKS + 1)}')", "held more than 16 locks"),
        (f"for n in range({limits.MAX_LOCK_EDGES + 1}): with_gil(f'm{{n}}')", "8192 distinct ways"),
        (
            f"for n in range({limits.MAX_CYCLE_LENGTH + 1}): without_gil(f'm{{n}} m{{n + 1}}')",
            "so long a cycle",
        ),
    ],
    ids=["nested", "edges", "length"],
)
def test_limit_is_listed_as_unchecked(ordered, line, words):
    assert ordered(line, trials=1).left_unchecked(words)


def test_cycles_past_the_limit_are_listed_as_unchecked(ordered):
    pairs = range(limits.MAX_LOCK_CYCLES // 2 + 1)
    prelude = f"import threading; a, b = ([threading.Lock() for _ in {pairs}] for _ in 'ab')"
    lines = [f"with a[{n}], b[{n}]: pass\n    with b[{n}], a[{n}]: pass" for n in pairs]
    assert ordered(*lines, prelude=prelude, trials=1).left_unchecked("in over 256 cycles")


def test_deep_python_stack_of_an_acquisition_keeps_its_innermost_frames(ordered):
    prelude = f"""import threading; a, b = threading.Lock(), threading.Lock()
def nest(first, second, depth={limits.MAX_KEPT_PYTHON_STACK // 10}):
    if depth: return nest(first, second, depth - 1)
    with first, second: pass"""
    finding = forced(ordered("nest(a, b)", "nest(b, a)", prelude=prelude, trials=1))
    taken = [stack["python_stack"] for stack in finding["stacks"] if " took " in stack["title"]]
    assert [stack[0]["line"] for stack in taken] == [5, 5]
    assert {frame["function"] for stack in taken for frame in stack} == {"nest"}


def test_slow_first_calls_are_listed_as_unchecked(ordered):
    lines = (f"time.sleep({limits.MAX_FIRST_STOP_SECONDS})", "insert()")
    run = ordered(*lines, prelude="import time", provoke=["locks-first"], trials=1)
    assert run.left_unchecked("First calls took over 3 seconds")
