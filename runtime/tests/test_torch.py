"""Every operator and gradient against PyTorch's, and DLPack with PyTorch."""

import pytest
import reference
from support import CASES, assert_all_close, evaluate, inputs_of, output_gradient, random, to_array

torch = pytest.importorskip("torch")
functional = torch.nn.functional

OPERATORS = {
    "conv2d": functional.conv2d,
    "group_norm": lambda x, *rest, groups, epsilon=1e-5: functional.group_norm(x, groups, *rest, eps=epsilon),
    "silu": functional.silu,
    "clamp": lambda x, low, high: x.clamp(low, high),
    "add": torch.add,
    "concat": lambda *tensors, axis: torch.cat(tensors, axis),
    "upsample": functional.interpolate,
}


@pytest.mark.parametrize("case", CASES)
def test_output_and_gradients_agree_with_pytorch(case, device, memory_format):
    operator, _, options = case
    tensors = [torch.from_numpy(array).requires_grad_() for array in inputs_of(case)]
    output = OPERATORS[operator](*tensors, **options)
    gradients = torch.autograd.grad(output, tensors, torch.from_numpy(output_gradient(tuple(output.shape))))
    expected = [tensor.detach().numpy() for tensor in (output, *gradients)]
    assert_all_close(evaluate(case, device, memory_format), expected)


def test_tensors_cross_both_ways_without_a_copy(device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    original = torch.from_numpy(random((2, 3, 4, 5))).to(device).contiguous(memory_format=torch.channels_last)
    ours = reference.from_dlpack(original)
    assert (ours.device, ours.memory_format) == (device, "channels_last")
    assert_all_close([to_array(ours)], [original.cpu().numpy()], 0)

    back = torch.from_dlpack(ours)
    assert (back.data_ptr(), back.stride()) == (original.data_ptr(), original.stride())
    assert torch.equal(torch.from_dlpack(reference.add(ours, ours)), 2 * original)
