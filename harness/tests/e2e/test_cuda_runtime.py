"""The CUDA runtime and caching allocators are wrappers. NVIDIA's own runs over the stand-in driver."""

import pytest
from cuda import build_stand_in, from_nvidia

SWEEP = {"oom": {"allocator": "device", "mode": "sweep"}, "trials": None, "steps": 1}


@pytest.fixture
def driver(compile_native, monkeypatch, tmp_path):
    path = build_stand_in(compile_native)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(path.parent))
    monkeypatch.setenv("STAND_IN_STARTS", str(tmp_path / "starts"))
    return path


@pytest.fixture
def cudart(driver):
    return from_nvidia("cuda-runtime", "lib/libcudart.so.10.1")


@pytest.fixture
def sites(request, compile_native, driver):
    """A line that loads native/cuda_sites.c as `lib`."""
    runtime = getattr(request, "param", "real")
    if runtime == "real":
        library = request.getfixturevalue("cudart")
        flags = [str(library), f"-Wl,-rpath,{library.parent}"]
    else:
        flags = ["-DOWN_RUNTIME", str(driver), *["-s"] * (runtime == "stripped")]
    folder = compile_native("cuda_sites.c", "-O0", *flags)
    return f"import ctypes; lib = ctypes.CDLL('{folder}/cuda_sites.so')\n"


each_runtime = pytest.mark.parametrize("sites", ["real", "static", "stripped"], indirect=True)


def step_of(*calls):
    return "def step(ctx):\n" + "".join(f"    if {call}: raise MemoryError\n" for call in calls)


def culprits(run):
    assert len({finding["id"] for finding in run.findings}) == len(run.findings)
    return sorted((finding["kind"], finding["culprit"]["function"]) for finding in run.findings)


def starts(gilroy):
    return len((gilroy.folder / "starts").read_text().splitlines())


@each_runtime
def test_two_unchecked_sites_of_three_are_two_findings(gilroy, sites):
    run = gilroy.scenario(sites + step_of("lib.use_all()"), **SWEEP)
    assert culprits(run) == [("oom", "alloc_weights"), ("oom", "make_scratch")], run.text
    assert run.status == 1 and all(finding["confirmed"] for finding in run.findings)
    for sweep in run.scenario["sweeps"]:
        assert sorted((row["function"], row["outcome"]) for row in sweep["results"]) == [
            ("alloc_weights", "crash"),
            ("load_checked", "exception"),
            ("make_scratch", "crash"),
        ]
    replayed = gilroy.results_of("replay", "--trials", 1, run.folder / run.findings[0]["folder"])
    assert replayed.status == 1, replayed.text


def test_program_has_its_sites_told_apart_too(gilroy, sites):
    run = gilroy.run("--oom", "device", "--", "-c", sites + "lib.use_all()")
    assert culprits(run) == [("oom", "alloc_weights"), ("oom", "make_scratch")], run.text


@each_runtime
def test_caching_allocator_is_not_the_culprit(gilroy, sites):
    run = gilroy.scenario(sites + step_of("lib.trusts_cache()"), **SWEEP)
    assert culprits(run) == [("oom", "trusts_cache")], run.text


@each_runtime
def test_leak_is_not_the_runtimes(gilroy, sites):
    run = gilroy.scenario(sites + step_of("lib.keeps_block()"), audit="steps", steps=1)
    assert culprits(run) == [("leak", "keeps_block")], run.text


def test_python_lines_that_call_the_runtime_are_told_apart(gilroy, cudart):
    lines = "    at = c_void_p(); cuda.cudaMalloc(byref(at), 8192); memset(at, 1, 1); cuda.cudaFree(at)\n"
    run = gilroy.scenario(
        f"from ctypes import *; cuda = CDLL('{cudart}')\ndef step(ctx):\n{lines * 2}", **SWEEP
    )
    assert sorted(finding["title"] for finding in run.findings) == [
        f"a failed allocation of 8 KiB in work.py:{line} leads to a crash" for line in (3, 4)
    ]


def test_callers_of_one_python_function_are_sites_of_their_own(gilroy, sites):
    run = gilroy.scenario(
        sites + "load = lambda: lib.load_checked()\n" + step_of("load()", "load()"), **SWEEP
    )
    assert [sweep["sites"] for sweep in run.scenario["sweeps"]] == [2, 2]


@pytest.mark.parametrize("at_import", ["", "lib.cudaGetDeviceCount(ctypes.byref(ctypes.c_int()))\n"])
def test_plan_passes_a_correct_workload_and_sweeps_its_device(gilroy, sites, at_import):
    gilroy.write("work.py", sites + at_import + step_of("lib.load_checked()"))
    run = gilroy.run("--trials", 24, "--skip", "oom-malloc,oom-python", "work.py")
    run.assert_clean()
    assert "oom-device" in run.scenario["parts"] and "fork" not in run.scenario["parts"]
    assert "forking alone" not in run.text and not run.left_unchecked("fork")


def test_fork_that_is_asked_for_is_not_made_and_is_unchecked(gilroy, sites):
    run = gilroy.scenario(sites + step_of("lib.load_checked()"), provoke="fork", trials=2)
    assert run.status == 0 and run.left_unchecked("CUDA does not work in a forked child"), run.text


def test_suite_whose_fixture_starts_the_driver_is_not_forked(gilroy, sites):
    gilroy.write("test_it.py", f"{sites}lib.load_checked()\ndef test_it(): assert not lib.load_checked()\n")
    run = gilroy.run("--oom", "device", "--", "-m", "pytest", "-q")
    run.assert_clean()
    assert run.scenario["sweeps"][0]["sites"] == 1, run.text


def test_sweep_does_not_pay_for_a_context_each_time(gilroy, sites):
    run = gilroy.scenario(sites + step_of(*["lib.load_checked()"] * 20), **SWEEP)
    run.assert_clean()
    assert run.scenario["trials"] == 40 and starts(gilroy) <= 8


def test_warm_cache_of_a_framework_is_emptied_for_a_sweep(gilroy, sites):
    gilroy.write("torch/__init__.py", "")
    gilroy.write("torch/cuda.py", "cached = []\nempty_cache = cached.clear\n")
    step = step_of("not cached and (lib.make_scratch() or cached.append(1))")
    keys = {**SWEEP, "oom": {**SWEEP["oom"], "phase": "warm"}}
    run = gilroy.scenario(f"{sites}from torch.cuda import cached\n{step}", **keys)
    assert culprits(run) == [("oom", "make_scratch")], run.text
