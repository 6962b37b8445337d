"""A limit in the probe is listed as unchecked once something is dropped, and not before."""

import pytest

LIBC = """
import ctypes
libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
libc.malloc.argtypes = [ctypes.c_size_t]
libc.free.argtypes = [ctypes.c_void_p]
"""


@pytest.mark.parametrize("host", ["native", "callback", "python"])
def test_healthy_run_leaves_nothing_unchecked(gilroy, host):
    workload = "def step(ctx):\n    ctx.output('sum', sum(range(100)))\n"
    threads = {"inference": 2, "churn": 2}
    run = gilroy.scenario(workload, host=host, threads=threads, steps=100, memory_checks=True)
    run.assert_clean()
    assert run.scenario["unchecked"] == []


@pytest.mark.parametrize(("values", "dropped"), [(24, False), (25, True)])
def test_distinct_values_of_an_output(gilroy, values, dropped):
    workload = f"def step(ctx):\n    ctx.output('x', 1 + ctx.iteration % {values} * 1e-15)\n"
    assert gilroy.scenario(workload, steps=100).left_unchecked("more than 24 distinct values") == dropped


@pytest.mark.parametrize(("locks", "dropped"), [(4, False), (5, True)])
def test_read_locks_held_at_once(gilroy, locks, dropped):
    workload = f"""{LIBC}
locks = [ctypes.create_string_buffer(128) for _ in range({locks})]
def step(ctx):
    for function in [libc.pthread_rwlock_rdlock, libc.pthread_rwlock_unlock]:
        for lock in locks:
            function(lock)
"""
    assert gilroy.scenario(workload).left_unchecked("more than 4 read locks") == dropped


@pytest.mark.parametrize(
    ("count", "size", "words"),
    [(12001, 8, "more than 12000 blocks in use"), (1, (64 << 20) + 1, "block of over 67108864 bytes")],
)
@pytest.mark.parametrize("checked", [False, True])
def test_blocks_left_unfenced(gilroy, count, size, words, checked):
    workload = f"""{LIBC}
def step(ctx):
    for block in [libc.malloc({size}) for _ in range({count})]:
        libc.free(block)
"""
    assert gilroy.scenario(workload, steps=1, memory_checks=checked).left_unchecked(words) == checked


@pytest.mark.parametrize(("calls", "dropped"), [(400, False), (401, True)])
@pytest.mark.parametrize(
    ("oom", "words"),
    [
        ({"mode": "random", "probability": 1}, "reached 400 random allocation failures"),
        ({"mode": "budget", "budget": 1}, "first 400 failures"),
    ],
)
def test_injected_failures(gilroy, oom, words, calls, dropped):
    workload = f"""{LIBC}
def step(ctx):
    for _ in range({calls}):
        libc.free(libc.malloc(1 << 20))
"""
    assert (
        gilroy.scenario(workload, steps=1, oom={**oom, "min_size": "1MiB"}).left_unchecked(words) == dropped
    )


@pytest.mark.parametrize(("calls", "dropped"), [(16, False), (17, True)])
def test_real_failures(gilroy, calls, dropped):
    workload = f"{LIBC}\ndef step(ctx):\n    libc.malloc(1 << 60) if ctx.iteration < {calls} else None\n"
    assert gilroy.scenario(workload, steps=20).left_unchecked("More than 16 allocations") == dropped


def test_distinct_exceptions(gilroy):
    workload = """
        def step(ctx):
            raise type(f"Error{ctx.iteration}", (Exception,), {})
    """
    assert gilroy.scenario(workload, steps=1100).left_unchecked("more distinct places")
