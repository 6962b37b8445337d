"""gilroy's own want of memory is no crash, and no verdict on what it tests."""

import resource

import pytest


def test_failed_allocation_is_one_line_and_status_125(gilroy):
    if b"__asan_init" in gilroy.path.read_bytes():
        pytest.skip("AddressSanitizer cannot start in a limited address space")
    limit = 200 << 20
    with gilroy.write("run/summary.json", "").open("wb") as summary:
        summary.truncate(limit)
    done = gilroy("report", "run", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit)))
    assert (done.returncode, done.stderr) == (125, "gilroy: out of memory\n")
