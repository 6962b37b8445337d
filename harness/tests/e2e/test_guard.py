"""Use of Python without the GIL is caught, named and survived."""

import platform
import re
import subprocess
import sys
from pathlib import Path

import pytest

UNLOCKED = [
    "drops_list",
    "drops_tuple",
    "drops_dict",
    "drops_float",
    "frees_memory",
    "allocates_memory",
    "resizes_memory",
    "makes_float",
    "builds_value",
]


def test_one_run_lists_every_culprit_on_each_interpreter(planted, any_python):
    run = planted(*UNLOCKED, python=any_python)
    assert run.status == 1
    assert {f["kind"] for f in run.findings} == {"gil-violation"}, run.text
    culprits = {f["culprit"]["function"] for f in run.findings}
    assert culprits == set(UNLOCKED), run.text
    assert run.scenario["steps"] == 3


def test_finding_names_the_releaser_and_the_python_line(planted):
    run = planted("drops_list")
    finding = run.only("gil-violation")
    assert finding["title"] == "drops_list frees a Python object without the GIL"
    assert finding["culprit"]["module"] == "bugs.so"
    assert (finding["python"]["line"], finding["python"]["function"]) == (3, "step")
    assert "released by drops_list" in run.text


def test_worker_that_never_had_the_gil_gets_the_waiting_line(planted):
    run = planted("makes_list_on_worker")
    finding = run.only("gil-violation")
    assert finding["culprit"]["function"] == "worker_makes_list"
    assert finding["python"]["function"] == "step"
    assert "never had it" in run.text


@pytest.mark.skipif(platform.machine() != "x86_64", reason="calls are decoded on x86-64 alone")
@pytest.mark.parametrize("function", ["deletes_directly", "deletes_through_pointers"])
def test_culprit_that_ends_in_a_tail_call_is_still_named(planted, function):
    assert planted(function).only("gil-violation")["culprit"]["function"] == "tail_deleter"


@pytest.mark.xfail(
    sys.version_info >= (3, 12) and b".symtab" not in Path(sys.executable).read_bytes(),
    reason="without symbols, a free of faulthandler's on the way to abort is taken for the violation",
)
def test_crash_in_the_api_without_the_gil_is_a_violation(planted):
    finding = planted("asks_for_error").only("gil-violation")
    assert finding["title"] == "asks_for_error calls PyThreadState_Get without the GIL"


@pytest.mark.xfail(
    sys.version_info >= (3, 12),
    reason="on its way to abort, Python frees faulthandler's memory, which from 3.12 faults without the GIL",
    strict=True,
)
def test_without_the_guard_that_crash_stays_a_crash(planted):
    assert planted("asks_for_error", guard=False).only("crash")["signal"] == "SIGABRT"


def test_raw_allocator_needs_no_gil(planted):
    planted("uses_raw_memory", threads={"inference": 2, "churn": 2}, trials=3).assert_clean()


def test_extension_loaded_during_a_step_is_guarded(gilroy, compile_native):
    workload = "def step(ctx):\n    import bugs\n    bugs.drops_list()\n"
    run = gilroy.scenario(workload, path=[str(compile_native("bugs.c", "-Wl,-z,now,-z,relro", "-fno-plt"))])
    assert run.only("gil-violation")["culprit"]["function"] == "drops_list"


def test_id_survives_a_rebuild_with_other_options(planted):
    ids = {planted("drops_list", flags=flags).only("gil-violation")["id"] for flags in [(), ("-O0",)]}
    assert len(ids) == 1


def test_stripped_library_gives_an_offset_for_addr2line(gilroy, compile_native):
    full = compile_native("bugs.c") / "bugs.so"
    subprocess.run(["strip", "-o", gilroy.folder / "bugs.so", full], check=True)
    run = gilroy.scenario("import bugs\ndef step(ctx):\n    bugs.frees_memory()\n    bugs.drops_dict()\n")
    assert [f["culprit"]["function"] for f in run.findings] == [None, None]
    offsets = [hex(f["culprit"]["offset"]) for f in run.findings]
    names = subprocess.check_output(["addr2line", "-fie", full, *offsets], text=True)
    assert "frees_memory" in names
    assert "drops_dict" in names
    assert all(re.search(rf"culprit +(frees_memory|drops_dict) +bugs\.so\+{at}", run.text) for at in offsets)


def test_separate_debug_file_gives_the_name_back(gilroy, compile_native):
    full = compile_native("bugs.c") / "bugs.so"
    for options in [
        ["--only-keep-debug", full, "bugs.debug"],
        ["-S", "--add-gnu-debuglink=bugs.debug", full, "bugs.so"],
    ]:
        subprocess.run(["objcopy", *options], cwd=gilroy.folder, check=True)
    run = gilroy.scenario("import bugs\ndef step(ctx):\n    bugs.frees_memory()\n")
    culprit = run.only("gil-violation")["culprit"]
    assert culprit["function"] == "frees_memory"
    assert culprit["file"].endswith("bugs.c")


def test_subinterpreters_neither_alarm_nor_blind_the_guard(gilroy, compile_native, any_python):
    workload = """
        import bugs
        try:
            import _interpreters as interpreters
        except ImportError:
            import _xxsubinterpreters as interpreters
        def step(ctx):
            other = interpreters.create()
            interpreters.run_string(other, "table = [str(i) for i in range(1000)]")
            interpreters.destroy(other)
            bugs.frees_memory()
    """
    run = gilroy.scenario(
        workload, python=any_python, path=[str(compile_native("bugs.c", python=any_python))]
    )
    assert run.only("gil-violation")["culprit"]["function"] == "frees_memory"


def test_library_built_with_asan_is_guarded_and_checked(planted):
    run = planted("drops_list", "frees_twice", flags=("-fsanitize=address",))
    titles = sorted(f["title"] for f in run.findings)
    assert titles == [
        "drops_list frees a Python object without the GIL",
        "frees_twice fails AddressSanitizer's check: double-free",
    ], run.text
