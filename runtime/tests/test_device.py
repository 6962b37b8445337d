"""The CUDA back end against the CPU's. Runs on a GPU, and on the emulator."""

import pytest
import reference
from support import CASES, assert_all_close, evaluate, random, to_array, to_tensor

pytestmark = pytest.mark.skipif(bool(reference.cuda_unavailable()), reason=str(reference.cuda_unavailable()))


@pytest.mark.parametrize("case", CASES)
def test_output_and_gradients_agree_with_the_cpu(case, memory_format):
    assert_all_close(evaluate(case, "cuda", memory_format), evaluate(case))


def test_the_pipeline_agrees_with_the_cpu():
    def image(device):
        edges = reference.uniform((1, 1, 20, 40), low=0, device=device)
        return to_array(reference.Pipeline(7, device)(edges, steps=1))

    assert_all_close([image("cuda")], [image("cpu")])


def test_a_gradient_crosses_devices_and_formats():
    x, gradient = to_tensor(random((2, 3, 4, 5))).requires_grad_(), random((2, 3, 4, 5), seed=1)
    (result,) = reference.grad(x.to("cuda", "channels_last"), [x], to_tensor(gradient, "cuda"))
    assert result.device == "cpu"
    assert_all_close([to_array(result)], [gradient], 0)


@pytest.mark.parametrize("options", [{}, {"stream": -1}, {"stream": 2}, {"dl_device": (1, 0)}])
def test_an_export_waits_for_its_value(options):
    tensor = reference.from_dlpack(reference.uniform((1,), low=3, high=3, device="cuda"))
    result = reference.from_dlpack(tensor.__dlpack__(**options))
    assert (result.device, result.item()) == ("cpu" if "dl_device" in options else "cuda", 3)


def test_operands_must_share_a_device():
    with pytest.raises(ValueError, match="both cpu and cuda"):
        reference.add(reference.uniform((1,)), reference.uniform((1,), device="cuda"))


def test_a_full_device_raises_at_the_wait_and_recovers():
    reference.set_capacity(reference.memory_stats("cuda")["in_use"] + 4096, "cuda")
    try:
        with pytest.raises(MemoryError, match="on cuda"):
            reference.uniform((4096,), device="cuda").to("cpu").wait()
        assert reference.uniform((1,), low=2, high=2, device="cuda").item() == 2
    finally:
        reference.set_capacity(0, "cuda")


@pytest.mark.skipif("emulated" not in reference.__file__, reason="would leave a real GPU's context unusable")
def test_a_sticky_error_is_no_memory_error(monkeypatch):
    reference.empty_cache()
    monkeypatch.setenv("EMULATOR_FAULT", "1")
    with pytest.raises(RuntimeError, match="cuda: cannot allocate"):
        reference.uniform((4096,), device="cuda").wait()
