"""Running out of memory with no defect on. The unit tests sweep malloc; this sweeps Python's allocator."""

import pytest
import reference
from support import run_python


@pytest.fixture
def small_device():
    reference.set_capacity(reference.memory_stats()["in_use"] + (1 << 20))
    yield
    reference.set_capacity(0)


@pytest.mark.parametrize("wait", ["wait", "item", "tobytes", "__dlpack__"])
def test_memory_error_comes_at_the_wait_and_the_runtime_recovers(small_device, wait):
    result = reference.upsample(reference.uniform((1, 1, 1024, 1024)), 1)
    with pytest.raises(MemoryError, match="cannot allocate 4194304 bytes on cpu"):
        getattr(result, wait)()
    assert reference.uniform((1,), low=2, high=2).item() == 2


def test_empty_cache_returns_every_free_block():
    reference.uniform((1000,))
    assert reference.memory_stats()["cached"] >= 4000
    reference.empty_cache()
    assert reference.memory_stats()["cached"] == 0


SWEEP = """
    import array, gc, sys, _testcapi, reference as r

    def step():
        x = r.tensor(bytes(range(64)), (1, 1, 4, 4)).requires_grad_()
        y = r.upsample(r.add(x, r.from_dlpack(r.uniform(x.shape))), (6, 5), mode="bilinear")
        first, second = r.grad(r.conv2d(y, x, padding=1), (x, y))
        pipeline = r.Pipeline()
        return first.tobytes(), repr(second), pipeline.attributes(x.shape), r.memory_stats()["capacity"]

    def attempt(nth):
        _testcapi.set_nomemory(nth, nth + 1)
        try:
            return step()
        except MemoryError:
            return None
        finally:
            _testcapi.remove_mem_hooks()

    def sweep():
        failures = 0
        for nth in range(600):
            gc.collect()  # empties the free lists, which hide allocations
            result = attempt(nth)
            assert result in (None, expected), nth
            assert r.memory_stats()["in_use"] == 0, nth
            failures += result is None
        assert failures > 100 and result is not None, "the sweep did not cover the step"

    gc.freeze()  # spares each collection the walk over everything imported
    expected, blocks = step(), array.array("q", [0] * 4)
    for turn in range(len(blocks)):  # the first turns fill the interpreter's own caches
        sweep()
        gc.collect()
        blocks[turn] = sys.getallocatedblocks()
    assert blocks[-1] <= blocks[-2], blocks
"""


def test_each_failed_python_allocation_is_a_memory_error_and_leaks_nothing():
    pytest.importorskip("_testcapi")
    done = run_python(SWEEP)
    assert (done.returncode, done.stderr) == (0, "")
