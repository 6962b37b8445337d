"""What the tests share: the operator cases, and running code in a new interpreter."""

import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest
import reference


def case(operator, shapes, **options):
    return pytest.param((operator, shapes, options), id=f"{operator}-{shapes}-{options}".replace(" ", ""))


# Sizes are chosen to leave partial tiles, and to reach each CUDA variant of a kernel.
CASES = [
    case("conv2d", [(2, 3, 7, 9), (2, 3, 3, 3), (2,)], padding=1),
    case("conv2d", [(1, 1, 9, 11), (9, 1, 3, 2), (9,)], stride=2),
    case("conv2d", [(1, 7, 19, 37), (1, 7, 3, 3)], padding=(2, 0)),
    case("conv2d", [(1, 2, 35, 70), (1, 2, 3, 3)], stride=(2, 1), padding=1),
    case("conv2d", [(2, 1, 21, 30), (9, 1, 2, 2), (9,)], stride=(5, 4), padding=1),
    case("conv2d", [(1, 4, 1, 1), (3, 4, 1, 1)]),
    case("group_norm", [(2, 6, 5, 7), (6,), (6,)], groups=3),
    case("group_norm", [(1, 2, 24, 25)], groups=1, epsilon=0.1),
    case("silu", [(2, 3, 4, 5)]),
    case("silu", [(7,)]),
    case("clamp", [(2, 3, 4, 5)], low=-0.4, high=0.6),
    case("add", [(2, 3, 4, 5), (2, 3, 4, 5)], alpha=-1.5),
    case("add", [(3, 5), (3, 5)]),
    case("concat", [(2, 3, 4, 5), (1, 3, 4, 5)], axis=0),
    case("concat", [(2, 3, 4, 5), (2, 2, 4, 5)], axis=1),
    case("concat", [(2, 3, 4, 5), (2, 3, 1, 5)], axis=-2),
    case("concat", [(2, 3), (2, 4)], axis=1),
    *(
        case("upsample", [(2, 2, 5, 7)], size=size, **mode)
        for size in [(10, 14), (13, 9), (3, 2), (1, 1)]
        for mode in [{"mode": "nearest"}, {"mode": "bilinear"}, {"mode": "bilinear", "align_corners": True}]
    ),
]


def random(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def inputs_of(case):
    return [random(shape, seed) for seed, shape in enumerate(case[1])]


def to_tensor(array, device="cpu", memory_format="contiguous"):
    return reference.tensor(array, array.shape, device, memory_format if array.ndim == 4 else "contiguous")


def to_array(tensor):
    return np.frombuffer(tensor.tobytes(), np.float32).reshape(tensor.shape)


def forward(case, tensors):
    operator, _, options = case
    if operator == "group_norm":
        return reference.group_norm(**dict(zip(["input", "weight", "bias"], tensors)), **options)
    return getattr(reference, operator)(*tensors, **options)


def output_gradient(shape):
    return random(shape, seed=99)


def evaluate(case, device="cpu", memory_format="contiguous"):
    """Returns the output, and then the gradient of each input."""
    tensors = [to_tensor(array, device, memory_format).requires_grad_() for array in inputs_of(case)]
    output = forward(case, tensors)
    gradients = reference.grad(output, tensors, to_tensor(output_gradient(output.shape), device))
    return [to_array(tensor) for tensor in (output, *gradients)]


def assert_all_close(actual, expected, tolerance=1e-4):
    assert [array.shape for array in actual] == [array.shape for array in expected]
    for ours, theirs in zip(actual, expected):
        np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)


def run_python(code, defects="", **env):
    """The time limit only keeps a broken runtime from hanging the suite."""
    return subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env={**os.environ, "REFERENCE_DEFECTS": defects, **env},
        capture_output=True,
        text=True,
        timeout=300,
    )
