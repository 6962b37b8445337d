"""A limit in the supervisor is listed as unchecked once something is dropped. test_probe_limits.py has the
probe's."""

import limits
import pytest


@pytest.mark.parametrize("past", [False, True])
def test_children_at_once(gilroy, past):
    """In sessions of their own, they are all still there when the supervisor looks for the last time."""
    script = f"""
        import os, signal
        read, write = os.pipe()
        for _ in range({limits.MAX_WATCHED_CHILDREN + past}):
            if not os.fork():
                os.setsid()
                os.write(write, b".")
                signal.pause()
            os.read(read, 1)
    """
    run = gilroy.run("--", gilroy.write("forks.py", script))
    run.assert_clean()
    assert run.left_unchecked("Python children at once") == past


@pytest.mark.parametrize("past", [False, True])
def test_files_beside_the_workload(gilroy, past):
    names = [f"module{i}" for i in range(limits.MAX_SOURCES - 1 + past)]  # the workload is one too
    for name in names:
        gilroy.write(f"{name}.py", "")
    run = gilroy.scenario(f"import {', '.join(names)}\ndef step(ctx):\n    raise KeyError\n")
    assert run.left_unchecked("files beside it") == past


@pytest.mark.parametrize("past", [False, True])
def test_size_of_a_copied_file(gilroy, past):
    (gilroy.folder / "large.py").write_text("#" * (limits.MAX_COPIED_BYTES + past))
    run = gilroy.scenario("import large\ndef step(ctx):\n    raise KeyError\n")
    assert (run.folder / run.only("exception")["folder"] / "workload/large.py").exists() != past
    assert run.left_unchecked("has no copy of a file") == past


def test_steps_that_outlast_the_duration(gilroy):
    run = gilroy.scenario("def step(ctx):\n    pass\n", "--duration", "0.1s", steps=10**12)
    run.assert_clean()
    assert run.scenario["steps"] < 10**12
    assert run.left_unchecked("The time ran out before any trial")
