"""Each way for a process to die is told apart, with its place and its last words."""

import pytest


def test_segfault_has_signal_address_and_every_threads_stacks(planted, any_python):
    run = planted("starts_pool", "writes_to_null", python=any_python)
    finding = run.only("crash")
    assert finding["title"] == "segmentation fault in writes_to_null"
    assert (finding["signal"], finding["address"]) == ("SIGSEGV", "0x10")
    assert finding["python"]["line"] == 4
    titles = [stack["title"] for stack in finding["stacks"]]
    assert "the main thread" in titles
    assert "a worker thread, and 2 more at the same place" in titles


@pytest.mark.parametrize(
    ("function", "title"),
    [
        ("calls_null", "segmentation fault in calls_null"),
        ("overflows_stack", "stack overflow in recurse"),
        ("aborts", "abort in aborts"),
        ("exits", "exits ends the process with exit(3)"),
    ],
)
def test_title_names_the_way_and_the_place(planted, function, title):
    assert planted(function).only("crash")["title"] == title


def test_crash_at_shutdown_says_so(planted):
    run = planted("crashes_at_exit")
    assert run.only("crash")["signal"] == "SIGABRT"
    assert "shutting down" in run.text


def test_uncaught_cpp_exception_is_named_and_demangled(gilroy, compile_native):
    library = compile_native("throws.cpp") / "throws.so"
    run = gilroy.scenario(f"import ctypes\ndef step(ctx):\n    ctypes.CDLL({str(library)!r}).launch(1)\n")
    finding = run.only("crash")
    assert finding["culprit"]["function"] == "engine::Kernel::launch"
    assert "std::runtime_error" in finding["title"]
    assert "no such kernel" in run.text


@pytest.mark.parametrize("target", ["tempfile.mkstemp()[0]", "os.pipe()[1]"])
def test_last_output_is_kept_though_redirected(planted, target):
    prelude = f"import os, tempfile; os.dup2({target}, 2)"
    assert "the last words" in planted("aborts", prelude=prelude).only("crash")["output"]


def test_faulthandler_ahead_of_the_probe_changes_nothing(planted):
    finding = planted("writes_to_null", prelude="import faulthandler; faulthandler.enable()").only("crash")
    assert (finding["culprit"]["function"], finding["address"]) == ("writes_to_null", "0x10")


def test_kill_that_leaves_no_stack_is_reported(gilroy):
    run = gilroy.scenario("import os\ndef step(ctx):\n    os.kill(os.getpid(), 9)\n")
    assert run.only("crash")["signal"] == "SIGKILL"


@pytest.mark.parametrize(
    ("function", "words"),
    [
        ("overruns", "writes past the end of a block of 32 bytes"),
        ("overruns_by_one", "written past its end"),
        ("underruns", "before its start"),
        ("uses_after_free", "after it was freed"),
        ("frees_twice", "twice"),
        ("frees_wrongly", "wrong allocator"),
        ("frees_raw_wrongly", "block from malloc"),
    ],
)
def test_memory_checks_stop_at_the_bad_act(planted, function, words):
    finding = planted(function, memory_checks=True).only("crash")
    assert finding["culprit"]["function"] == function
    assert words in finding["title"]


def test_memory_checks_are_silent_on_blocks_that_grow(gilroy, any_python):
    workload = """
        import json
        EARLY = [None] * 100
        def step(ctx):
            EARLY.extend(json.loads(json.dumps([str(i) for i in range(15000)])))
    """
    gilroy.scenario(workload, python=any_python, memory_checks=True, steps=2).assert_clean()


def test_history_of_a_block_names_who_used_the_wrappers(planted):
    details = planted("frees_through_wrapper", memory_checks=True).only("crash")["details"]
    assert {"label": "allocated by", "text": "must_alloc, for frees_through_wrapper"} in details
    assert {"label": "freed by", "text": "dealloc_block, for frees_through_wrapper"} in details


def test_crash_in_the_allocator_is_traced_to_the_first_bad_act(gilroy, compile_native):
    workload = """
        import bugs
        def step(ctx):
            bugs.uses_after_free()
            ctx.state[ctx.iteration] = [bytearray(20) for _ in range(5000)]
    """
    run = gilroy.scenario(workload, path=[str(compile_native("bugs.c"))], trials=4, steps=50)
    finding = run.only("crash")
    assert finding["title"] == "uses_after_free uses a block of 24 bytes after it was freed"
    assert finding["hits"] == 4
    assert "probably innocent" in run.text


def test_race_that_crashes_in_several_places_is_one_finding(gilroy, compile_native):
    workload = """
        import bugs
        def step(ctx):
            if ctx.thread == 1:
                [bugs.writes_to_null, bugs.writes_elsewhere, bugs.calls_null][ctx.seed % 3]()
    """
    run = gilroy.scenario(workload, path=[str(compile_native("bugs.c"))], trials=12, threads={"inference": 2})
    finding = run.only("crash")
    assert finding["hits"] == 12
    assert {place["function"] for place in finding["places"]} == {
        "writes_to_null",
        "writes_elsewhere",
        "calls_null",
    }


def test_two_separate_crashes_stay_two_findings(gilroy, compile_native):
    workload = (
        "import bugs\ndef step(ctx):\n    [bugs.writes_to_null, bugs.writes_elsewhere][ctx.seed % 2]()\n"
    )
    run = gilroy.scenario(workload, path=[str(compile_native("bugs.c"))], trials=12, threads={"inference": 2})
    assert sorted(f["culprit"]["function"] for f in run.findings) == ["writes_elsewhere", "writes_to_null"]


def test_crash_that_only_forking_causes_is_dropped(gilroy):
    workload = """
        import os
        IMPORTED_BY = os.getpid()
        def step(ctx):
            if os.getpid() != IMPORTED_BY:
                os.abort()
    """
    run = gilroy.scenario(workload, trials=4)
    run.assert_clean()
    assert run.scenario["trials"] == 4
    assert "forking alone caused" in run.text


def test_exceptions_of_one_race_are_one_finding(gilroy):
    workload = """
        def step(ctx):
            [lambda: None, lambda: {}[0], lambda: 1 / 0][ctx.thread]()
    """
    run = gilroy.scenario(workload, threads={"inference": 3})
    assert len(run.only("exception")["aliases"]) == 2
    assert "probably a race" in run.text


def test_colour_codes_are_left_out_of_the_last_output(gilroy):
    run = gilroy.scenario(
        "import os\ndef step(ctx):\n    print('\\033[1;31mfatal\\033[0m')\n    os.abort()\n"
    )
    assert run.only("crash")["output"] == "fatal\n"
