"""Threads, forks, imports and exits, with no defect on."""

import re
import shutil
import struct
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import reference
from support import run_python

FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
ABI3 = Path(reference.__file__).with_name("reference.abi3.so")


def test_many_threads_share_a_pipeline_and_get_the_same_bits():
    pipeline = reference.Pipeline()

    def work(index):
        edges = reference.from_dlpack(reference.uniform((1, 1, 8 + index % 2, 8))).requires_grad_()
        image = pipeline(edges, steps=1)
        reference.empty_cache()
        return image.tobytes(), reference.grad(image, [edges])[0].tobytes()

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(work, range(32)))
    assert results == [work(0), work(1)] * 16


def test_workers_are_named_and_start_only_when_needed():
    done = run_python("""
        import pathlib, reference

        def workers():
            names = (path.read_text().strip() for path in pathlib.Path("/proc/self/task").glob("*/comm"))
            return sorted({name for name in names if name.startswith("ref-")})

        print(workers())
        x = reference.uniform((1,)).wait().requires_grad_()
        print(workers())
        reference.grad(x, [x])
        print(workers())
    """)
    assert done.stdout.splitlines() == ["[]", "['ref-scheduler']", "['ref-autograd', 'ref-scheduler']"]


def test_a_child_forked_during_work_finishes_it_and_starts_more():
    done = run_python("""
        import os, reference

        pipeline, edges = reference.Pipeline(), reference.uniform((1, 1, 8, 8)).requires_grad_()
        expected = reference.grad(pipeline(edges, steps=1), [edges])[0].tobytes()
        pending = pipeline(edges, steps=1)
        child = os.fork()
        same = reference.grad(pending, [edges])[0].tobytes() == expected
        if child == 0:
            os._exit(0 if same else 1)
        print(same, os.waitpid(child, 0)[1])
    """)
    assert done.stdout == "True 0\n", done.stderr


def test_exit_is_clean_with_work_pending_and_a_daemon_thread_running():
    done = run_python("""
        import threading, reference

        def spin():
            while True:
                reference.silu(reference.from_dlpack(reference.uniform((9,)))).wait()
                started.set()

        started = threading.Event()
        threading.Thread(target=spin, daemon=True).start()
        started.wait()
        capsule = reference.uniform((9,)).__dlpack__()
        image = reference.Pipeline()(reference.from_dlpack(reference.uniform((1, 1, 64, 64))))
    """)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.skipif(not ABI3.exists(), reason="this interpreter can't build the limited API")
def test_the_abi3_module_works_or_says_how_to_build_one(tmp_path):
    shutil.copy(ABI3, tmp_path)
    code = "import reference as r; print(r.from_dlpack(r.uniform((1,), low=3, high=3)).item())"
    done = run_python(code, PYTHONPATH=str(tmp_path))
    if FREE_THREADED:
        assert "ImportError" in done.stderr and f"make runtime PYTHON={sys.executable}" in done.stderr
    else:
        assert done.stdout == "3.0\n", done.stderr


@pytest.mark.skipif(not FREE_THREADED, reason="needs a free-threaded interpreter")
def test_the_import_leaves_the_gil_off():
    assert run_python("import sys, reference; print(sys._is_gil_enabled())").stdout == "False\n"


def test_a_cuda_build_has_machine_code_and_not_only_ptx():
    if "without CUDA" in str(reference.cuda_unavailable()):
        pytest.skip("needs a build with nvcc")
    module = Path(reference.__file__).read_bytes()
    families = set()
    for fat_binary in re.finditer(re.escape(struct.pack("<IHH", 0xBA55ED50, 1, 16)), module):
        at = fat_binary.start() + 16
        end = at + struct.unpack_from("<Q", module, at - 8)[0]
        while at < end:
            kind, header_size, size, architecture = struct.unpack_from("<H2xIQ12xI", module, at)
            families |= {architecture // 10} if kind == 2 else set()
            at += header_size + size
    assert {8, 9} <= families
