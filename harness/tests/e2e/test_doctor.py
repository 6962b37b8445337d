"""`gilroy doctor` tries each thing, and says how to enable what is wanting."""

import os
import re
import shutil
import subprocess
import sys

from cuda import build_stand_in


def examine(gilroy, python=sys.executable, **variables):
    """Maps each row to whether it works, and its words."""
    done = gilroy("doctor", "--python", python, env={**os.environ, **variables})
    rows = re.findall(r"^(yes|no) +(\w+) +(.*(?:\n {5}.*)*)", done.stdout, re.MULTILINE)
    return done.returncode, {name: (works == "yes", words) for works, name, words in rows}


def test_it_has_each_row_and_leaves_nothing(gilroy):
    status, rows = examine(gilroy)
    assert list(rows) == ["python", "trials", "ptrace", "watchpoints", "GPU", "symbols", "gdb"]
    assert status == 0 and rows["python"][0] and rows["trials"][0]
    assert list(gilroy.folder.iterdir()) == []


def test_what_a_container_denies_comes_with_its_remedy(gilroy, compile_native, without_perf_events):
    preload = str(compile_native("deny_ptrace.c") / "deny_ptrace.so")
    status, rows = examine(gilroy, LD_PRELOAD=preload, ASAN_OPTIONS="verify_asan_link_order=0:detect_leaks=0")
    assert status == 0 and not rows["ptrace"][0] and not rows["watchpoints"][0]
    assert re.search("SYS_PTRACE|ptrace_scope", rows["ptrace"][1])
    assert re.search("PERFMON|perf_event_paranoid|only on x86-64", rows["watchpoints"][1])


def test_gpu_is_what_the_driver_says(gilroy, compile_native):
    folder = str(build_stand_in(compile_native).parent)
    assert examine(gilroy, LD_LIBRARY_PATH=folder)[1]["GPU"] == (
        True,
        "Stand-in, 1 GiB, with a driver for CUDA 99.0",
    )
    works, words = examine(gilroy, LD_LIBRARY_PATH=folder, CUDA_VISIBLE_DEVICES="")[1]["GPU"]
    assert not works and 'the stand-in is hidden (CUDA_VISIBLE_DEVICES is "")' in words


def test_stripped_package_is_named(gilroy, compile_native):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", gilroy.folder / "env"], check=True)
    (packages,) = (gilroy.folder / "env").glob("lib/*/site-packages")
    for name, flags in [("bare", ["-s"]), ("whole", [])]:
        shutil.copytree(compile_native("bugs.c", *flags), packages / name)
    works, words = examine(gilroy, "env")[1]["symbols"]
    assert not works and "bare" in words and not re.search(r"\bwhole[,.]", words)


def test_python_in_which_nothing_runs_gives_125(gilroy):
    text = "import os; 'GILROY_TRIAL' in os.environ and os._exit(0)"
    status, rows = examine(gilroy, PYTHONPATH=str(gilroy.write("site/sitecustomize.py", text).parent))
    assert status == 125 and "did not start with gilroy's probe" in rows["trials"][1]


def test_absent_python_is_bad_usage(gilroy):
    done = gilroy("doctor", "--python", "absent/python")
    assert done.returncode == 2 and "there is no Python at absent/python" in done.stderr
