"""Whether there is a GPU is the driver's to say, and `make gpu-check` goes by that."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from cuda import build_stand_in, from_nvidia

ROOT = Path(__file__).resolve().parents[3]
NOBODY = 65534
NOTHING = "def step(ctx): pass"


@pytest.fixture
def stand_in(compile_native, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(build_stand_in(compile_native).parent))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


def test_scenario_runs_with_a_driver_and_no_device_file(gilroy, stand_in):
    gilroy.scenario(NOTHING, requires=["gpu"]).assert_clean()


def test_device_that_a_scenario_hides_is_none(gilroy, stand_in):
    run = gilroy.scenario(NOTHING, requires=["gpu"], env={"CUDA_VISIBLE_DEVICES": ""})
    assert (run.status, run.scenario["verdict"]) == (125, "skipped")
    assert "the CUDA driver says: the stand-in is hidden" in run.scenario["reason"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("int cuInit(void) { return *(volatile int *)0; } int cuDeviceGetCount;", "gave no answer"),
        ("int cuInit(void) { return 0; } int cuDeviceGetCount(int *n) { return *n = 0; }", "has no device"),
        ("int other;", "is no CUDA driver"),
    ],
)
def test_driver_that_is_of_no_use_is_a_reason_to_skip(gilroy, text, reason):
    source = gilroy.write("driver.c", text)
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", gilroy.folder / "libcuda.so.1"], check=True)
    run = gilroy.scenario(NOTHING, requires=["gpu"], env={"LD_LIBRARY_PATH": str(gilroy.folder)})
    assert run.scenario["verdict"] == "skipped" and reason in run.scenario["reason"], run.text


@pytest.mark.parametrize(
    ("call", "reason"),
    [("os.getpid()", None), ("sys.gettrace()", "a false result"), ("os.path.join()", "TypeError: join()")],
)
def test_call_that_is_required_must_give_a_true_value(gilroy, call, reason):
    scenario = gilroy.scenario(NOTHING, requires=[call]).scenario
    assert scenario["verdict"] == ("skipped" if reason else "pass")
    assert not reason or f"needs {call}, which gives {reason}" in scenario["reason"]


def test_call_with_arguments_is_refused(gilroy):
    gilroy.write("work.py", NOTHING)
    done = gilroy("run", gilroy.write("case.yaml", "workload: work.py\nrequires:\n- os.abort(1)\n"))
    assert done.returncode == 2 and "case.yaml:3:3: requires:" in done.stderr


def test_runtime_that_cannot_use_the_driver_skips_its_scenarios(gilroy, stand_in, monkeypatch):
    """One built without nvcc can use none. NVIDIA's refuses the stand-in, as it does an old driver."""
    monkeypatch.setenv("PYTHONPATH", str(gilroy.path.parent / "runtime"))
    run = gilroy.run(*sorted(ROOT.glob("scenarios/gpu-*.yaml")), ROOT / "scenarios/worker-oom.yaml")
    assert run.status == 0, run.text
    assert all("cuda is unavailable: " in scenario["reason"] for scenario in run.summary["scenarios"][:-1])


def check_gpu(gilroy, *rows):
    command = [sys.executable, ROOT / "ci/gpu_check.py", gilroy.path, gilroy.folder / "check", *rows]
    status = subprocess.run(command, capture_output=True, timeout=600).returncode
    cells = [line.split(" | ") for line in (gilroy.folder / "check/table.md").read_text().splitlines()[2:]]
    return status, {row[0].lstrip("| "): (row[1], row[3]) for row in cells}


def test_gpu_check_skips_each_row_with_the_drivers_reason(gilroy, stand_in, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    status, rows = check_gpu(gilroy)
    scenarios = [*ROOT.glob("scenarios/gpu-*.yaml"), *ROOT.glob("scenarios/gpu/*.yaml")]
    assert status == 0 and sorted(Path(row).name for row in rows) == sorted(path.stem for path in scenarios)
    assert all(verdict == "skipped" and "the stand-in is hidden" in seen for verdict, seen in rows.values())


@pytest.fixture
def runtime_on_stand_in(gilroy, stand_in, monkeypatch):
    folder = gilroy.path.parent / "runtime/stand-in"
    if not list(folder.glob(f"reference.cpython-{sys.version_info[0]}{sys.version_info[1]}*")):
        pytest.skip("needs the runtime that `make test-e2e` builds for the stand-in")
    monkeypatch.setenv("PYTHONPATH", str(folder))
    monkeypatch.setenv("EMULATOR_DRIVER", "libcuda.so.1")


def test_gpu_check_runs_its_rows_over_the_stand_in(gilroy, runtime_on_stand_in):
    status, rows = check_gpu(gilroy)
    ran = {name: seen for name, (verdict, seen) in rows.items() if verdict == "pass"}
    assert status == 0 and set(rows) - set(ran) == {name for name in rows if "needs " in rows[name][1]}, rows
    assert {name for name in rows if name.startswith("gpu-")} | {"gpu/reference-plan"} == set(ran)
    assert "gil-violation: dlpack_delete" in ran["gpu-callback"] and "oom: " in ran["gpu-worker-oom"]


def test_gpu_check_fails_where_a_row_does(gilroy, runtime_on_stand_in, monkeypatch):
    monkeypatch.setenv("REFERENCE_DEFECTS", "stale-scales")
    status, rows = check_gpu(gilroy, "gpu-pipeline")
    assert status == 1 and rows["gpu-pipeline"][0] == "fail"


LOOKS_UP = """
from ctypes import *
driver = CDLL("libcuda.so.1")
def looked_up(name, version, flags):
    function = c_void_p()
    assert driver.cuGetProcAddress_v2(name, byref(function), version, c_uint64(flags), None) == 0
    return CFUNCTYPE(c_int, c_void_p, c_size_t, c_void_p, c_void_p)(function.value)
def step(ctx):
    names = b"cuMemAlloc cuMemAllocManaged cuMemAllocAsync cuMemAllocFromPoolAsync cuMemCreate cuMemHostAlloc"
    for name in [*names.split(), b"cuMemAllocHost", b"cuMemHostRegister"]:
        for flags in (1, 2):
            result = looked_up(name, 12080, flags)(byref(c_void_p()), 8192, None, None)
            open("results", "a").write(f"{result}\\n")
"""


@pytest.fixture
def with_real_driver(gilroy):
    """As an ordinary user, since for root the driver makes device files. Returns the scenario's result."""
    driver = from_nvidia("cuda-driver", "cuda-compat/libcuda.so.1")
    if not Path("/usr/bin/python3").exists() or Path("/dev/nvidiactl").exists():
        pytest.skip("needs the system's Python, and a machine with no GPU")
    with tempfile.TemporaryDirectory() as name:
        home, user = Path(name), []
        for part in (gilroy.path, gilroy.path.with_name("libgilroy-probe.so"), driver):
            shutil.copy(part, home)
        if os.geteuid() == 0:
            os.chown(home, NOBODY, NOBODY)
            user = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        variables = dict.fromkeys(["HOME", "TMPDIR", "GCOV_PREFIX", "LD_LIBRARY_PATH"], name)

        def run(workload, **keys):
            (home / "work.py").write_text(workload)
            keys = {"workload": "work.py", "python": "/usr/bin/python3", "trials": 1, "steps": 1, **keys}
            (home / "case.yaml").write_text(json.dumps(keys))
            command = [*user, "./gilroy", "run", "--out", "out", "case.yaml"]
            subprocess.run(
                command, cwd=home, env={**os.environ, **variables}, capture_output=True, timeout=300
            )
            return json.loads((home / "out/summary.json").read_text())["scenarios"][0], home

        yield run


def test_real_driver_with_no_device_gives_its_own_reason(with_real_driver):
    scenario, _ = with_real_driver(NOTHING, requires=["gpu"])
    assert scenario["reason"] == "needs a GPU, and the CUDA driver says: no CUDA-capable device is detected"


@pytest.mark.parametrize(("oom", "failures"), [({"probability": 1}, 16), ({"budget": "1GiB"}, 0)])
def test_real_drivers_allocators_are_hooked_however_they_are_looked_up(with_real_driver, oom, failures):
    """The driver has not been started, so its own answer is never that memory has run out."""
    scenario, home = with_real_driver(LOOKS_UP, oom={"allocator": "device", **oom})
    assert (
        scenario["verdict"] == "pass" and (home / "results").read_text().split()[:16].count("2") == failures
    )
