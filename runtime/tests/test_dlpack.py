"""DLPack with NumPy and with the runtime itself: values, layouts and lifetimes."""

import weakref

import numpy as np
import pytest
import reference
from support import random, to_array, to_tensor

pytestmark = pytest.mark.skipif(not hasattr(np, "from_dlpack"), reason="this NumPy has no DLPack")


def in_use():
    return reference.memory_stats()["in_use"]


def test_numpy_reads_a_tensor_in_place(memory_format):
    values = random((2, 3, 4, 5))
    tensor = to_tensor(values, memory_format=memory_format)
    array = np.from_dlpack(tensor)
    np.testing.assert_array_equal(array, values)
    assert array.strides == tuple(4 * step for step in tensor.stride)
    assert np.shares_memory(array, np.from_dlpack(tensor))


@pytest.mark.parametrize("view", [np.s_[:], np.s_[1, :, ::2], np.s_[..., ::-1], np.s_[0, 0, 0, 0, ...]])
def test_a_strided_array_is_read_in_place(view):
    base = random((2, 3, 4, 5))
    tensor = reference.from_dlpack(base[view])
    base += 1
    np.testing.assert_array_equal(to_array(tensor), base[view])


def test_an_exported_block_lives_as_long_as_its_consumer():
    before = in_use()
    array = np.from_dlpack(reference.uniform((1000,)))
    assert in_use() > before
    del array
    assert in_use() == before


def test_an_unused_capsule_frees_its_tensor():
    before = in_use()
    reference.uniform((1000,)).__dlpack__()
    assert in_use() == before


def test_an_array_that_the_scheduler_drops_is_released_by_the_next_wait():
    array = random((3,))
    alive = weakref.ref(array)
    result = reference.silu(reference.from_dlpack(array))
    del array
    result.wait()
    assert alive() is None


def test_the_scheduler_can_drop_the_runtimes_own_exports():
    before = in_use()
    total = reference.uniform((1,), low=0, high=0)
    for _ in range(500):
        total = reference.add(total, reference.from_dlpack(reference.uniform((1,), low=1, high=1)))
    assert total.item() == 500
    del total
    assert in_use() == before


def test_a_capsule_is_consumed_once():
    capsule = reference.uniform((2,)).__dlpack__(stream=None, max_version=(1, 0), dl_device=(1, 0))
    assert reference.from_dlpack(capsule).shape == (2,)
    with pytest.raises(ValueError, match="unused DLPack capsule"):
        reference.from_dlpack(capsule)


def test_a_copy_is_made_on_request():
    array = np.zeros(2, np.float32)
    copy = reference.from_dlpack(reference.from_dlpack(array).__dlpack__(copy=True))
    array += 1
    assert not to_array(copy).any()


@pytest.mark.parametrize("options", [{"dl_device": (7, 0)}, {"dl_device": (2, 0), "copy": False}])
def test_an_impossible_export_is_a_buffer_error(options):
    with pytest.raises(BufferError):
        reference.uniform((2,)).__dlpack__(**options)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: np.zeros(2), "float32"),
        (lambda: np.zeros((1,) * 5, np.float32), "at most 4 axes"),
        (lambda: np.zeros(0, np.float32), "positive"),
        (lambda: np.zeros(9, np.uint8)[1:].view(np.float32), "aligned"),
    ],
)
def test_a_refused_array_is_not_kept(make, message):
    array = make()
    alive = weakref.ref(array)
    with pytest.raises(ValueError, match=message):
        reference.from_dlpack(array)
    del array
    assert alive() is None
