"""Failed allocations: what follows is judged, and the allocation is named."""

import json
import shutil

import pytest

SWEEP = {"trials": None, "oom": {"mode": "sweep"}}


@pytest.mark.parametrize(
    ("function", "allocator", "culprit", "outcome"),
    [
        ("trusts_malloc", "malloc", "trusts_malloc", "crash"),
        ("trusts_mmap", "malloc", "trusts_mmap", "crash"),
        ("trusts_pymem", "python", "trusts_pymem", "crash"),
        ("trusts_malloc_on_worker", "malloc", "worker_trusts_malloc", "crash"),
        ("forgets_exception", "malloc", "forgets_exception", "system-error"),
        ("hangs_on_failure", "malloc", "hangs_on_failure", "deadlock"),
    ],
)
def test_sweep_names_the_allocation_and_what_followed(planted, function, allocator, culprit, outcome):
    run = planted(function, trials=None, oom={"allocator": allocator, "mode": "sweep", "min_size": "64KiB"})
    finding = run.only("oom")
    assert (run.status, finding["culprit"]["function"]) == (1, culprit)
    fault = finding["fault"]
    assert (fault["allocator"], fault["size"], fault["outcome"]) == (allocator, 100000, outcome)


def test_clean_exception_and_recovery_pass(planted):
    run = planted("checks_malloc", **SWEEP)
    run.assert_clean()
    for sweep in run.scenario["sweeps"]:
        assert sweep["covered"] == sweep["sites"]
        assert {"function": "checks_malloc", "outcome": "exception"}.items() <= sweep["results"][0].items()


def test_cpp_new_is_failed_too(gilroy, compile_native):
    library = compile_native("throws.cpp") / "throws.so"
    workload = (
        f"import ctypes\nfill = ctypes.CDLL({str(library)!r}).fill_vector\ndef step(ctx):\n    fill(100000)\n"
    )
    run = gilroy.scenario(workload, trials=None, oom={"mode": "sweep", "min_size": "64KiB"})
    assert run.only("oom")["culprit"]["function"] == "fill_vector"
    assert "std::bad_alloc" in run.text


@pytest.mark.parametrize(
    ("function", "culprit"),
    [("writes_to_it", "make_table"), ("hands_it_back", "make_table"), ("does_not_catch", "sum_vector")],
)
def test_library_that_mishandles_anothers_failure_is_named(gilroy, compile_native, function, culprit):
    giver = compile_native("receiver.cpp", "-DGIVER", name="libgiver.so") / "libgiver.so"
    receiver = compile_native("receiver.cpp", str(giver)) / "receiver.so"
    workload = f"import ctypes\nuse = ctypes.CDLL({str(receiver)!r}).{function}\ndef step(ctx): use()\n"
    run = gilroy.scenario(workload, trials=None, oom={"mode": "sweep", "min_size": "64KiB"})
    finding = run.only("oom")
    assert (finding["culprit"]["function"], finding["mishandled_by"]["function"]) == (culprit, function)
    assert finding["title"].endswith(f"in {culprit} leads to a crash, since {function} mishandles it")


def test_library_that_mishandles_a_failure_from_the_c_api_is_named(gilroy, compile_native):
    workload = """
        import bugs, functools, numpy
        def step(ctx): bugs.trusts_result(functools.partial(numpy.empty, 100000))
    """
    oom = {"mode": "sweep", "min_size": "64KiB"}
    finding = gilroy.scenario(workload, path=[str(compile_native("bugs.c"))], trials=None, oom=oom).only(
        "oom"
    )
    assert finding["title"].endswith("leads to a crash, since trusts_result mishandles it")


def test_two_callers_that_mishandle_one_allocation_are_two_findings(gilroy, compile_native):
    giver = compile_native("receiver.cpp", "-DGIVER", name="libgiver.so") / "libgiver.so"
    receiver = compile_native("receiver.cpp", str(giver)) / "receiver.so"
    workload = f"""
        import ctypes
        library = ctypes.CDLL({str(receiver)!r})
        def step(ctx): library.writes_to_it(); library.hands_it_back()
    """
    run = gilroy.scenario(workload, trials=None, oom={"mode": "sweep", "min_size": "64KiB"})
    first, second = run.findings
    assert first["id"] != second["id"] and first["hits"] == second["hits"] == 2
    # The id that both had by their allocation alone.
    assert first["aliases"] == second["aliases"] != []


def test_two_callers_in_one_module_that_trust_anothers_small_block_are_one_finding(gilroy, compile_native):
    giver = compile_native("receiver.cpp", "-DGIVER", name="libgiver.so") / "libgiver.so"
    receiver = compile_native("receiver.cpp", "-DSIZE=64", str(giver)) / "receiver.so"
    workload = f"""
        import ctypes
        library = ctypes.CDLL({str(receiver)!r})
        def step(ctx): library.writes_to_it(); library.hands_it_back()
    """
    run = gilroy.scenario(workload, trials=None, oom={"mode": "sweep", "library": "libgiver"})
    assert (run.only("oom")["minor"], run.findings[0]["hits"]) == (True, 4)


@pytest.mark.parametrize(
    "names",
    [
        ["trusts_small_malloc", "trusts_another_small_malloc"],
        ["trusts_small_malloc", "aborts_on_small_failure"],
        ["loses_a_task", "loses_another_task"],
    ],
)
def test_small_requests_that_do_one_module_one_harm_are_one_finding_unless_a_size_is_set(planted, names):
    run = planted(*names, **SWEEP)
    both = run.only("oom")
    assert sorted(place["function"] for place in both["places"]) == sorted(names) and "(2 places)" in run.text
    apart = planted(*names, trials=None, oom={"mode": "sweep", "min_size": 1}).findings
    assert len(apart) == 2 and {finding["id"] for finding in apart} <= {both["id"], *both["aliases"]}


def test_thread_state_that_cannot_be_made_is_one_finding_and_no_librarys_fault(planted, free_threaded_python):
    run = planted("takes_gil_on_worker", "takes_gil_elsewhere", python=free_threaded_python, **SWEEP)
    (finding,) = [each for each in run.findings if "create thread-state" in str(each["details"])]
    assert finding["title"].startswith("PyGILState_Ensure can't report") and "mishandled_by" not in finding
    assert len(finding["places"]) == 2 and "without the GIL" not in str(finding["details"])


def test_copies_of_one_template_are_one_finding(planted):
    names = ["median_float32", "median_int64"]
    run = planted(*names, **SWEEP, expect=[{"culprit": name} for name in names])
    both = run.only("oom")
    assert (run.status, both["hits"]) == (0, 4)
    assert {planted(name, **SWEEP).only("oom")["id"] for name in names} <= {both["id"], *both["aliases"]}


def test_module_that_never_catches_a_small_failure_is_one_finding_that_answers_to_each(
    gilroy, compile_native
):
    library = compile_native("uncaught.cpp") / "uncaught.so"
    workload = f"import ctypes\nit = ctypes.CDLL({str(library)!r})\ndef step(ctx): it.sorts(); it.merges()"
    expect = [{"culprit": "sorts"}, {"culprit": "merges"}]
    run = gilroy.scenario(workload, trials=None, oom={"mode": "sweep", "library": "uncaught"}, expect=expect)
    assert run.only("oom")["title"].startswith("uncaught lets std::bad_alloc escape") and run.status == 0
    sized = gilroy.scenario(
        workload, trials=None, oom={"mode": "sweep", "library": "uncaught", "min_size": 1}
    )
    assert len(sized.findings) == 2
    assert {finding["id"] for finding in sized.findings} <= set(run.findings[0]["aliases"])


def test_rusts_aborts_are_one_finding_that_says_so(planted):
    finding = planted("aborts_as_rust_does", "aborts_so_elsewhere", **SWEEP).only("oom")
    assert finding["title"].endswith("leads to a crash, as Rust means it to") and finding["hits"] == 4


def test_crashes_with_last_words_about_memory_are_one_finding(planted):
    run = planted("gives_up", "gives_up_too", "trusts_malloc", **SWEEP)
    places = {f["culprit"]["function"]: len(f.get("places", [])) for f in run.findings}
    assert places.pop("trusts_malloc") == 0 and list(places.values()) == [2], run.text


def test_wrapper_that_gives_up_by_itself_is_not_said_to_be_its_callers_fault(planted):
    finding = planted("gives_up_on_little", **SWEEP).only("oom")
    assert finding["title"] == "must_alloc ends the process when a small allocation fails"


def test_wrapper_that_only_complains_is_not_said_to_end_the_process(planted):
    finding = planted("trusts_loud_wrapper", **SWEEP).only("oom")
    assert finding["title"] == "callers of try_alloc crash when a small allocation fails"


def test_mishandler_that_a_long_line_loses_is_named_at_its_end(gilroy, compile_native):
    name = "fills_" + "a_long_" * 7 + "table"
    library = compile_native("uncaught.cpp", f"-Dsorts={name}") / "uncaught.so"
    workload = f"import ctypes\nit = ctypes.CDLL({str(library)!r})\ndef step(ctx): it.{name}()"
    run = gilroy.scenario(workload, trials=None, oom={"mode": "sweep", "library": "uncaught"})
    assert f"..., beneath {name}\n" in run.text


def test_exceptions_that_escape_from_one_call_are_one_finding(gilroy, compile_native):
    library = compile_native("uncaught.cpp") / "uncaught.so"
    workload = f"import ctypes\nit = ctypes.CDLL({str(library)!r})\ndef step(ctx): it.does_both()"
    run = gilroy.scenario(workload, trials=None, oom={"mode": "sweep", "library": "uncaught", "min_size": 1})
    assert sorted(place["function"] for place in run.only("oom")["places"]) == ["merges", "sorts"]


def test_large_and_small_exceptions_that_a_module_lets_escape_are_one_finding(gilroy, compile_native):
    library = compile_native("uncaught.cpp") / "uncaught.so"
    workload = f"import ctypes\nit = ctypes.CDLL({str(library)!r})\ndef step(ctx): it.sorts(); it.copies()"
    finding = gilroy.scenario(workload, trials=None, oom={"mode": "sweep", "library": "uncaught"}).only("oom")
    assert (finding["culprit"]["function"], finding["minor"], len(finding["places"])) == ("copies", False, 2)


@pytest.fixture
def sweep_habits(gilroy, compile_native):
    """`it` and `other` are two builds of one file."""
    paths = [str(compile_native("habits.cpp", name=name) / name) for name in ("habits.so", "other.so")]
    head = f"import ctypes\nit, other = map(ctypes.CDLL, {paths})\n"
    return lambda step: gilroy.scenario(f"{head}def step(ctx): {step}", **SWEEP)


@pytest.mark.parametrize(
    "step",
    [
        "it.throws_own_here(); it.throws_own_there()",
        "ctx.output('sum', it.swallows())",
        "it.asserts_here(); other.asserts_here()",
        "ctx.output('sum', it.ignores())",
        "it.cleans_up_wrongly()",
    ],
    ids=["uncaught", "swallowed", "assertion", "ignored", "mishandled"],
)
def test_large_failures_that_one_edit_would_mend_are_one_finding(sweep_habits, step):
    assert len(sweep_habits(step).only("oom")["places"]) == 2


@pytest.mark.parametrize(
    "step",
    [
        "ctx.output('sum', it.ignores_and_trusts())",
        "ctx.output('sum', it.asks_politely_here() + it.asks_politely_there())",
        "it.asserts_here(); other.asserts_there()",
    ],
    ids=["crash-and-wrong-answer", "nothrow", "assertions"],
)
def test_large_failures_that_need_two_edits_are_two_findings(sweep_habits, step):
    assert len(sweep_habits(step).findings) == 2


def test_request_that_python_makes_through_ctypes_is_named_by_its_line(gilroy):
    workload = """
        import ctypes
        libc = ctypes.CDLL(None)
        libc.malloc.restype = ctypes.c_void_p
        def step(ctx):
            block = ctypes.c_void_p(libc.malloc(70000))
            ctypes.memset(block, 0, 8)
            libc.free(block)
    """
    finding = gilroy.scenario(workload, trials=None, oom={"mode": "sweep", "min_size": "64KiB"}).only("oom")
    assert "in a foreign call at work.py:6 leads" in finding["title"]


def test_failures_while_a_package_imports_its_extensions_are_one_finding(gilroy, compile_native):
    package = gilroy.folder / "site-packages" / "lazy"
    package.mkdir(parents=True)
    for name in ("first", "second"):
        built = compile_native("trusting_init.c", f"-DINIT=PyInit_{name}", name=f"{name}.so")
        shutil.copy(built / f"{name}.so", package)
    (package / "__init__.py").write_text("def use():\n    from . import first, second\n")
    workload = "import lazy\ndef step(ctx): lazy.use()\n"
    oom = {"mode": "sweep", "min_size": "64KiB"}
    finding = gilroy.scenario(workload, path=[str(package.parent)], trials=None, oom=oom).only("oom")
    assert sorted(place["function"] for place in finding["places"]) == ["PyInit_first", "PyInit_second"]


def test_line_that_swallows_failures_is_named_in_one_finding(gilroy, compile_native):
    source = """import bugs
def convert():
    try: bugs.checks_malloc(), bugs.forgets_exception()
    except Exception: return 0
    return 1
"""
    (gilroy.folder / "site-packages").mkdir()
    gilroy.write("site-packages/lenient.py", source)
    workload = "import lenient\ndef step(ctx): ctx.output('answer', lenient.convert())\n"
    path = [str(compile_native("bugs.c")), str(gilroy.folder / "site-packages")]
    finding = gilroy.scenario(workload, path=path, **SWEEP).only("oom")
    assert {"label": "through", "text": "convert, at lenient.py:3"} in finding["details"]
    assert len(finding["places"]) == 2


def test_small_failure_is_minor_unless_a_size_is_set(planted):
    run = planted("trusts_small_malloc", **SWEEP)
    assert (run.status, run.only("oom")["minor"]) == (0, True)
    run = planted("trusts_small_malloc", trials=None, oom={"mode": "sweep", "min_size": 1})
    assert (run.status, run.only("oom")["minor"]) == (1, False)


@pytest.mark.parametrize(
    ("function", "outcome"), [("ignores_failure", "wrong-answer"), ("stays_broken", "lasting-damage")]
)
def test_wrong_answers_and_damage_are_never_minor(gilroy, compile_native, function, outcome):
    workload = f"import bugs\ndef step(ctx):\n    ctx.output('answer', bugs.{function}())\n"
    run = gilroy.scenario(workload, path=[str(compile_native("bugs.c"))], **SWEEP)
    finding = run.only("oom")
    assert (run.status, finding["culprit"]["function"], finding["fault"]["outcome"]) == (1, function, outcome)


@pytest.mark.parametrize(("burst", "kinds"), [(1, []), (2, ["oom"]), ("forever", ["oom"])])
def test_burst_defeats_a_single_retry(planted, burst, kinds):
    run = planted("retries_once", oom={"mode": "nth", "nth": 1, "burst": burst, "min_size": "64KiB"})
    assert [f["kind"] for f in run.findings] == kinds


@pytest.mark.parametrize(("nth", "kinds"), [(1, []), (2, ["oom"]), (3, [])])
def test_nth_counts_the_allocations_that_pass_the_filters(planted, nth, kinds):
    run = planted("checks_malloc", "trusts_malloc", oom={"mode": "nth", "nth": nth, "library": "bugs"})
    assert [f["kind"] for f in run.findings] == kinds


@pytest.mark.parametrize(("budget", "kinds"), [("64KiB", ["oom"]), ("4MiB", [])])
def test_budget_counts_only_what_is_in_use(planted, budget, kinds):
    run = planted("trusts_malloc", "trusts_mmap", steps=100, oom={"mode": "budget", "budget": budget})
    assert [f["kind"] for f in run.findings] == kinds


def test_random_failures_follow_the_seed(planted):
    keys = {"trials": 12, "oom": {"mode": "random", "probability": 0.2, "min_size": "64KiB"}}
    first, second = (planted("trusts_malloc", **keys).only("oom")["hits"] for _ in range(2))
    assert 0 < first == second < 12


def test_oom_threads_make_memory_scarce(planted):
    run = planted("trusts_malloc", threads={"oom": 1}, schedule="serial", steps=300, trials=3)
    assert run.only("oom")["culprit"]["function"] == "trusts_malloc"


def test_crash_that_needs_no_failure_keeps_its_kind(planted):
    assert (
        planted("retries_once", "writes_to_null", **SWEEP).only("crash")["culprit"]["function"]
        == "writes_to_null"
    )


def test_real_failure_is_recognised(planted):
    assert planted("trusts_huge_malloc").only("oom")["fault"]["injected"] is False


def test_growth_with_every_step_is_a_minor_leak(planted):
    run = planted("leaks", steps=128)
    assert (run.status, run.only("leak")["minor"]) == (0, True)
    assert "about 1008 bytes" in run.findings[0]["symptom"] and "leaks leaks 1000 bytes" in run.text


def test_cache_that_fills_is_no_leak(gilroy):
    workload = "def step(ctx):\n    ctx.state[ctx.iteration % 300] = bytearray(1000)\n"
    gilroy.scenario(workload, steps=128).assert_clean()


def test_failure_that_the_c_library_makes_fatal_is_not_injected(gilroy, compile_native):
    library = str(compile_native("throws.cpp") / "throws.so")
    workload = f"import ctypes\ntouch = ctypes.CDLL({library!r}).touch_thread_local\ndef step(ctx): touch()\n"
    gilroy.scenario(workload, **SWEEP).assert_clean()


def test_sweep_gives_a_deadlock_as_a_deadlock(planted):
    run = planted("hangs_on_failure", trials=None, oom={"mode": "sweep", "library": "bugs", "phase": "warm"})
    assert "1 of 1 call site: 1 deadlock" in run.text
    assert run.only("oom")["id"] == "52b8f6e9"


def test_site_that_crashed_a_suite_was_reached_though_later_tests_ran(gilroy, compile_native):
    gilroy.write(
        "test_a.py", "import bugs\ndef test_first(): bugs.trusts_malloc()\ndef test_second(): pass\n"
    )
    keys = {
        "program": ["-m", "pytest", "test_a.py"],
        "path": [str(compile_native("bugs.c"))],
        "oom": {"mode": "sweep", "library": "bugs", "min_size": "64KiB"},
    }
    run = gilroy.run(gilroy.write("case.yaml", json.dumps(keys)))
    assert run.only("oom")["culprit"]["function"] == "trusts_malloc"
    assert "1 of 1 call site: 1 crash" in run.text
