"""Operators and the backward pass, with no other tensor library to compare with."""

import numpy as np
import pytest
import reference
from support import (
    CASES,
    assert_all_close,
    evaluate,
    forward,
    inputs_of,
    output_gradient,
    random,
    to_array,
    to_tensor,
)


@pytest.mark.parametrize("case", CASES)
def test_the_memory_format_changes_no_bit(case):
    assert_all_close(evaluate(case, memory_format="channels_last"), evaluate(case), 0)


@pytest.mark.parametrize("case", CASES)
def test_gradients_agree_with_finite_differences(case):
    inputs = inputs_of(case)
    output, *gradients = evaluate(case)
    for index, gradient in enumerate(gradients):
        step = 1e-3 * random(gradient.shape, seed=5)
        ends = []
        for sign in (1, -1):
            moved = [array + sign * step if i == index else array for i, array in enumerate(inputs)]
            ends.append(to_array(forward(case, [to_tensor(array) for array in moved])))
        change = np.sum((ends[0] - ends[1]) / 2 * output_gradient(output.shape))
        assert change == pytest.approx(np.sum(gradient * step), rel=0.01, abs=2e-5)


def test_a_result_keeps_its_inputs_memory_format():
    output = reference.silu(reference.uniform((2, 3, 4, 5)).to(memory_format="channels_last"))
    assert (output.shape, output.stride, output.dtype) == ((2, 3, 4, 5), (60, 1, 15, 3), "float32")
    assert repr(output) == "<reference.Tensor (2, 3, 4, 5) channels_last on cpu>"


def test_uniform_fills_its_range_and_depends_on_the_seed():
    values = to_array(reference.uniform((10000,), seed=1, low=2, high=4))
    assert 2 <= values.min() < 2.01 and 3.99 < values.max() <= 4
    assert values.mean() == pytest.approx(3, abs=0.02)
    assert abs(np.corrcoef(values, to_array(reference.uniform((10000,), seed=2)))[0, 1]) < 0.05


def test_group_norm_keeps_its_precision_far_from_zero():
    values = to_array(reference.group_norm(to_tensor(random((1, 2, 16, 16)) + 1000), 1))
    assert values.std() == pytest.approx(1, abs=1e-3)


def test_clamp_keeps_nan():
    assert np.isnan(reference.clamp(to_tensor(np.full((), np.nan, np.float32)), 0, 1).item())


def test_gradients_of_every_use_are_summed_and_an_unused_input_gets_none():
    x, unused = (reference.uniform((1,)).requires_grad_() for _ in range(2))
    double = reference.add(x, x)
    output = reference.add(reference.add(double, double, alpha=3), reference.uniform((1,)))
    for_x, for_double, for_unused = reference.grad(output, [x, double, unused])
    assert (for_x.item(), for_double.item(), for_unused) == (8, 4, None)
    assert output.requires_grad and not for_x.requires_grad


def test_a_long_tape_is_walked_and_freed_without_recursion():
    before = reference.memory_stats()["in_use"]
    total = x = reference.uniform((1,)).requires_grad_()
    for _ in range(50000):
        total = reference.add(total, x)
    assert reference.grad(total, [x])[0].item() == 50001
    del total, x
    assert reference.memory_stats()["in_use"] == before
