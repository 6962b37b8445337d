"""Each defect does the harm that it is named for, and the same program is clean without it."""

import os
import signal
from pathlib import Path

import pytest
import reference
from support import run_python

HOST = Path(reference.__file__).parent / "tests" / "libhost.so"

pytestmark = pytest.mark.skipif("san.so" in os.environ.get("LD_PRELOAD", ""), reason="a sanitizer is loaded")


def run_with_and_without(defect, code, **env):
    """Returns the run with the defect, once the run without it has passed."""
    control = run_python(code, **env)
    assert (control.returncode, control.stderr) == (0, "")
    return run_python(code, defect, **env)


def test_an_unknown_defect_fails_the_import_and_lists_the_known_ones():
    stderr = run_python("import reference", "stale-scales,typo").stderr
    assert 'ImportError: REFERENCE_DEFECTS: unknown defect "typo"' in stderr and "worker-abort" in stderr


@pytest.mark.parametrize(
    ("defect", "code"),
    [
        ("unlocked-deleter", "import reference as r; r.from_dlpack(r.uniform((1,)))"),
        ("unlocked-gradient", "import reference as r; x = r.uniform((1,)).requires_grad_(); r.grad(x, [x])"),
    ],
)
def test_pythons_debug_allocator_sees_the_missing_gil(defect, code):
    done = run_with_and_without(defect, code, PYTHONMALLOC="debug")
    # From 3.12 on, the interpreter may follow the missing thread state before it checks.
    assert done.returncode == -signal.SIGSEGV or "Python memory allocator called without" in done.stderr


def test_the_worker_aborts_in_place_of_a_memory_error():
    code = """
        import contextlib, reference
        reference.set_capacity(1024)
        with contextlib.suppress(MemoryError):
            reference.uniform((1000,)).wait()
    """
    done = run_with_and_without("worker-abort", code)
    assert done.returncode == -signal.SIGABRT
    assert done.stderr.startswith("out of memory: cannot allocate 4000 bytes")


def test_the_second_call_of_a_native_thread_never_returns():
    code = f"""
        import ctypes, faulthandler, os

        @ctypes.CFUNCTYPE(None, ctypes.c_int)
        def callback(call):
            if call == 1 and os.environ["REFERENCE_DEFECTS"]:
                faulthandler.dump_traceback_later(0.5, exit=True)  # nothing else would end the deadlock
            import reference
            reference.tensor(bytes(4), (1,))
            print("returned", call, flush=True)

        assert ctypes.CDLL({str(HOST)!r}).host_run(callback) == 0
    """
    done = run_with_and_without("stale-thread-state", code)
    assert done.returncode != 0 and done.stdout == "returned 0\n"


TWO_SHAPES = """
    import reference
    reference.set_capacity(256 << 20)
    pipeline = reference.Pipeline()
    for shape in [(1, 1, 64, 64), (1, 1, 96, 128)]:
        pipeline(reference.uniform(shape), steps=1).wait()
        upsample = pipeline.attributes(shape)["decoder.upsample"]
        print(upsample["height_scale"], upsample["width_scale"], flush=True)
"""


def test_the_second_shape_keeps_the_first_ones_scales():
    assert run_python(TWO_SHAPES).stdout == "2.0 2.0\n3.0 4.0\n"
    assert run_python(TWO_SHAPES, "stale-scales").stdout == "2.0 2.0\n2.0 2.0\n"


@pytest.mark.parametrize(
    ("defect", "status", "message"),
    [
        ("refresh-all", 1, "ValueError: conv2d: the weight has shape"),
        ("refresh-most", -signal.SIGABRT, "out of memory: cannot allocate 1073741824 bytes"),
    ],
)
def test_a_wrong_fix_fails_at_the_second_shape(defect, status, message):
    done = run_with_and_without(defect, TWO_SHAPES)
    assert (done.returncode, done.stdout) == (status, "2.0 2.0\n")
    assert message in done.stderr
