"""The released ids that only a rerun or a comparison makes. Those of one trial are in ../released/evidence.

Users keep ids in known files and histories, so the numbers here are never updated. They depend on each
workload's name and first line, and some on its line numbers.
"""

import sys

import pytest

PICTURE = """
    import os
    def step(ctx):
        wrong = os.environ.get("WRONG", "").split()
        ctx.output("first", 2 if "first" in wrong else 1)
        if "missing" not in wrong:
            ctx.output("second", 2 if "second" in wrong else 1)
        ctx.attrs("resize", {"scale": 2 if "attributes" in wrong else 1})
"""


def ids(finding):
    return finding["id"], sorted(finding["aliases"])


@pytest.fixture
def path(compile_native):
    return [str(compile_native("bugs.c"))]


def test_crash_that_wanders(gilroy, path):
    workload = """
        import bugs
        def step(ctx):
            if ctx.thread == 1:
                [bugs.writes_to_null, bugs.writes_elsewhere][ctx.seed % 2]()
    """
    finding = gilroy.scenario(workload, path=path, trials=6, threads={"inference": 2}).only("crash")
    assert (finding["wanders"], ids(finding)) == (True, ("b9f8e376", ["7e41fc3e", "be0ac4e1"]))


def test_crash_that_a_failed_allocation_does_not_explain(gilroy, path):
    workload = "import bugs\ndef step(ctx):\n    bugs.retries_once()\n    bugs.writes_to_null()\n"
    run = gilroy.scenario(
        workload, path=path, oom={"nth": 1, "burst": 1, "min_size": "64KiB", "phase": "first"}
    )
    assert ids(run.only("crash")) == ("be0ac4e1", [])


def test_exceptions_of_a_race(gilroy):
    workload = """
        def step(ctx):
            [lambda: None, lambda: {}[0], lambda: 1 / 0][ctx.thread]()
    """
    assert ids(gilroy.scenario(workload, threads={"inference": 3}).only("exception")) == (
        "62ec7a7a",
        ["6f267d3a", "9daaf16a"],
    )


@pytest.mark.parametrize(
    ("wrong", "released"),
    [
        ("first", ("44e21778", [])),
        ("first second", ("44e21778", ["57757e01"])),
        ("attributes", ("f87aee12", [])),
        ("second attributes", ("57757e01", ["f87aee12"])),
        ("missing", ("57757e01", [])),
    ],
)
def test_mismatch_with_a_golden(gilroy, wrong, released):
    gilroy.write("work.py", PICTURE)
    gilroy.write("right.yaml", "{workload: work.py, golden: golden}")
    recorded = gilroy("golden", "update", "--python", sys.executable, "right.yaml")
    assert recorded.returncode == 0, recorded.stderr
    finding = gilroy.scenario(PICTURE, golden="golden", env={"WRONG": wrong}).only("mismatch")
    assert (finding["mismatch"]["reference"], ids(finding)) == ("golden", released)


@pytest.mark.parametrize(
    ("line", "reference", "released"),
    [
        ("ctx.output('size', 1, expect=2)", "expect", ("d1f453bf", [])),
        ("ctx.output('size', first)", "fresh", ("46188d81", [])),
        ("ctx.attrs('resize', {'size': first})", "fresh", ("74825738", [])),
    ],
    ids=["expect", "fresh-output", "fresh-attributes"],
)
def test_mismatch_without_a_golden(gilroy, line, reference, released):
    workload = f"""
        CACHE = dict()
        def step(ctx):
            first = CACHE.setdefault("size", ctx.params["size"])
            {line}
    """
    finding = gilroy.scenario(workload, params=[{"size": 2}, {"size": 3}]).only("mismatch")
    assert (finding["mismatch"]["reference"], ids(finding)) == (reference, released)


def test_wrong_answer_after_a_failed_allocation(gilroy, path):
    workload = "import bugs\ndef step(ctx):\n    ctx.output('answer', bugs.ignores_failure())\n"
    run = gilroy.scenario(workload, path=path, trials=None, oom={"mode": "sweep", "library": "bugs"})
    finding = run.only("oom")
    assert (finding["fault"]["outcome"], ids(finding)) == ("wrong-answer", ("c43a23a2", []))


def test_failed_pytest_tests(gilroy):
    suite = """
        import pytest
        def look_up():
            raise KeyError("k")
        @pytest.fixture
        def broken():
            raise OSError("no device")
        def test_asserts():
            assert 1 + 1 == 3
        def test_raises():
            look_up()
        def test_set_up(broken):
            pass
    """
    gilroy.write("test_suite.py", suite)
    run = gilroy.run("--", "-m", "pytest", "-q")
    assert {finding["test"].split("::")[1]: ids(finding) for finding in run.findings} == {
        "test_asserts": ("8baf65e3", []),
        "test_raises": ("7e7e6320", []),
        "test_set_up": ("ef3f4cb6", []),
    }


def test_abort_for_memory_that_left_no_stack(gilroy):
    gilroy.write(
        "ab.py",
        """
        import os, signal
        signal.signal(signal.SIGABRT, signal.SIG_DFL)
        print("out of memory", flush=True)
        os.abort()
        """,
    )
    assert gilroy.run("--", "ab.py").only("oom")["id"] == "6a00b42d"
