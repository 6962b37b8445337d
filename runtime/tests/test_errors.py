"""Bad arguments raise at the call, and say what is wrong."""

import re
from array import array

import pytest
import reference as r


def image():
    return r.uniform((1, 4, 5, 5))


def leaf():
    return r.uniform((2,)).requires_grad_()


VALUE_ERRORS = {
    "at most 4 axes": lambda: r.uniform((1,) * 5),
    "axis 1 has size 0": lambda: r.uniform((1, 0)),
    "at most 1073741824 elements": lambda: r.uniform((1 << 20, 1 << 20)),
    "from 1 to 0 is empty": lambda: r.clamp(image(), 1, 0),
    "unknown device 'tpu'": lambda: image().to("tpu"),
    "unknown memory format 3": lambda: image().to(memory_format=3),
    "channels_last needs 4 axes": lambda: leaf().to(memory_format="channels_last"),
    "shape (3) needs 12 bytes, not 4": lambda: r.tensor(b"1234", (3,)),
    "item() needs one element": lambda: image().item(),
    "add: shapes (1, 4, 5, 5) and (2) differ": lambda: r.add(image(), leaf()),
    "has no axis 4": lambda: r.concat(image(), image(), 4),
    "differ outside axis 1": lambda: r.concat(image(), r.uniform((1, 4, 5, 6))),
    "conv2d: the input needs 4 axes": lambda: r.conv2d(leaf(), image()),
    "but should have (1, 4, 3, 3)": lambda: r.conv2d(image(), r.uniform((1, 2, 3, 3))),
    "conv2d: the bias has shape (2)": lambda: r.conv2d(image(), image(), leaf()),
    "stride must be from 1": lambda: r.conv2d(image(), image(), stride=0),
    "larger than the padded input": lambda: r.conv2d(image(), r.uniform((1, 4, 6, 1))),
    "group_norm: the input needs 4 axes": lambda: r.group_norm(leaf(), 1),
    "do not split into 0 groups": lambda: r.group_norm(image(), 0),
    "epsilon is -1": lambda: r.group_norm(image(), 1, epsilon=-1),
    "group_norm: the bias has shape (2)": lambda: r.group_norm(image(), 1, None, leaf()),
    "upsample: the input needs 4 axes": lambda: r.upsample(leaf(), 2),
    "unknown mode 'cubic'": lambda: r.upsample(image(), 2, "cubic"),
    "align_corners needs": lambda: r.upsample(image(), 2, align_corners=True),
    "axis 2 has size -1": lambda: r.upsample(image(), -1),
    "depends on nothing": lambda: r.grad(image(), []),
    "input 0 does not require": lambda: r.grad(leaf(), [image()]),
    "the output's device and shape (2)": lambda: r.grad(leaf(), [], image()),
    "(batch, 1, height, width)": lambda: r.Pipeline()(image()),
    "the edge map has shape (2)": lambda: r.Pipeline().attributes((2,)),
    "steps is 0": lambda: r.Pipeline()(image(), steps=0),
    "use 0 for no limit": lambda: r.set_capacity(-1),
}

TYPE_ERRORS = {
    "expected a reference.Tensor": lambda: r.silu(1.0),
    "not <class 'NoneType'>": lambda: r.grad(leaf(), [None]),
    "not iterable": lambda: r.grad(leaf(), leaf()),
    "make a Tensor with": r.Tensor,
    "not of format 'd'": lambda: r.tensor(array("d", [1]), (2,)),
    "integer": lambda: r.uniform(("3",)),
    "length 2": lambda: r.upsample(image(), (1, 2, 3)),
}


@pytest.mark.parametrize("message", VALUE_ERRORS)
def test_a_bad_value_is_described(message):
    with pytest.raises(ValueError, match=re.escape(message)):
        VALUE_ERRORS[message]()


@pytest.mark.parametrize("message", TYPE_ERRORS)
def test_a_bad_type_is_described(message):
    with pytest.raises(TypeError, match=re.escape(message)):
        TYPE_ERRORS[message]()


@pytest.mark.skipif(not r.cuda_unavailable(), reason="there is a GPU")
@pytest.mark.parametrize("use", [lambda: image().to("cuda"), lambda: r.Pipeline(device="cuda")])
def test_a_missing_gpu_raises_with_the_reason(use):
    with pytest.raises(RuntimeError, match=re.escape(r.cuda_unavailable())):
        use()
