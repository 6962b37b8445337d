"""A replay exits 0 only if it gave the finding a fair chance to show."""

import json
import os
import shutil

import pytest

UNWRITTEN = """
    import ctypes
    libc = ctypes.PyDLL(None)
    libc.malloc.restype = libc.calloc.restype = ctypes.c_void_p
    libc.free.argtypes = [ctypes.c_void_p]
    def step(ctx):
        libc.free(libc.calloc(1, 5000))
        # Never used before, so it is zero unless gilroy fills it.
        block = libc.malloc(1 << 20)
        ctx.output("padded", ctypes.string_at(block + 4096, 64) if block else bytes(64))
"""


def folder_of(run, kind):
    return run.folder / run.only(kind)["folder"]


def replay(gilroy, folder, *options, **variables):
    return gilroy.results_of("replay", folder, *options, env={**os.environ, **variables})


def assert_undecided(run, words):
    assert (run.status, run.scenario["verdict"]) == (125, "broken"), run.text
    assert words in run.scenario["reason"]
    assert "did not recur" not in run.text


def test_unwritten_memory_is_filled_for_a_trial_that_was_stored_without(gilroy):
    folder = folder_of(gilroy.scenario(UNWRITTEN, memory_checks=True), "mismatch")
    scenario = folder / "scenario.yaml"
    scenario.write_text(scenario.read_text().replace("fill: 255\n", ""))
    again = replay(gilroy, folder, "--trials", 1)
    assert (again.status, "memory checks filled" in again.text) == (1, True), again.text


def test_what_a_sweeps_poison_showed_is_stored_with_filled_memory(gilroy):
    oom = {"mode": "sweep", "phase": "first", "min_size": 5000, "max_size": 5000}
    folder = folder_of(gilroy.scenario(UNWRITTEN, oom=oom), "mismatch")
    assert gilroy.run("--trials", 1, folder / "scenario.yaml").status == 1


def test_failed_allocation_is_followed_into_new_builds(gilroy, compile_native):
    def build(*flags):
        shutil.copy(compile_native("mendable.c", *flags) / "mendable.so", gilroy.folder)

    build()
    workload = (
        f"import ctypes\nlib = ctypes.PyDLL('{gilroy.folder}/mendable.so')\ndef step(ctx):\n    lib.fill()\n"
    )
    folder = folder_of(gilroy.scenario(workload, oom={"mode": "sweep", "min_size": "64KiB"}), "oom")
    build("-DMOVED")
    assert replay(gilroy, folder).status == 1
    build("-DMOVED", "-DMENDED")
    assert replay(gilroy, folder).status == 0
    build("-DSKIPPED")
    assert_undecided(replay(gilroy, folder), "No allocation in fill was made to fail")


def test_rare_finding_takes_enough_tries(gilroy):
    run = gilroy.scenario("import os\ndef step(ctx):\n    os.environ['FIXED']\n")
    document = folder_of(run, "exception") / "finding.json"
    document.write_text(json.dumps({**json.loads(document.read_text()), "trials": 8}))
    assert_undecided(replay(gilroy, document.parent, "--trials", 2, FIXED="1"), "--trials 23")
    mended = replay(gilroy, document.parent, FIXED="1")
    assert (mended.status, mended.summary["replay"]["tries"]) == (0, 23)


@pytest.mark.parametrize(("variable", "status"), [("BEFORE", 125), ("AFTER", 0)])
def test_another_finding_hides_it_only_by_coming_first(gilroy, variable, status):
    workload = """
        import os
        def step(ctx):
            assert "BEFORE" not in os.environ
            "FIXED" in os.environ or os.abort()
            assert "AFTER" not in os.environ
    """
    folder = folder_of(gilroy.scenario(workload), "crash")
    again = replay(gilroy, folder, "--trials", 1, FIXED="1", **{variable: "1"})
    assert again.status == status, again.text


def test_output_that_could_not_be_compared_is_not_mended(gilroy):
    workload = """
        import os
        def step(ctx):
            ctx.output("value", os.urandom(8) if "NOISY" in os.environ else min(ctx.iteration, 1))
    """
    folder = folder_of(gilroy.scenario(workload), "mismatch")
    assert_undecided(replay(gilroy, folder, "--trials", 1, NOISY="1"), '"value"')


def test_program_needs_the_input_that_it_had(gilroy):
    program = gilroy.write("sum.py", "import sys\nprint(sum(map(int, sys.stdin)))\n")
    folder = folder_of(gilroy.run("--", program, input="1\nx\n"), "exception")
    assert_undecided(replay(gilroy, folder, "--trials", 1), "standard input")
    assert gilroy("replay", "--trials", 2, folder, input="1\nx\n").returncode == 1


@pytest.mark.parametrize(
    ("kind", "bug", "keys"),
    [
        ("mismatch", 'ctx.output("n", 0 if FIXED else min(ctx.iteration, 1))', {}),
        ("leak", "FIXED or ctx.state.setdefault(ctx.iteration, bytes(100000))", {"steps": 500}),
        ("exception", "assert FIXED or not ctx.thread", {"threads": {"inference": 2}}),
    ],
)
def test_mended_bug_passes(gilroy, kind, bug, keys):
    run = gilroy.scenario(f"import os\nFIXED = 'FIXED' in os.environ\ndef step(ctx):\n    {bug}\n", **keys)
    mended = replay(gilroy, folder_of(run, kind), "--trials", 5, FIXED="1")
    assert (mended.status, "did not recur" in mended.text) == (0, True), mended.text
