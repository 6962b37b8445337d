"""`make install`. The pip installs need a package index, and are in `make test-installs`."""

import os
import re
import subprocess
from pathlib import Path

import pytest

TOP = Path(__file__).resolve().parents[3]
BUILD = os.path.relpath(Path(os.environ.get("GILROY", TOP / "build/gilroy")).resolve().parent, TOP)


def run(*command, cwd=TOP):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def make(target, stage):
    run("make", target, f"BUILD={BUILD}", f"DESTDIR={stage}", "PREFIX=/opt/some where")
    return stage / "opt/some where"


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    return make("install", folder / "stage").rename(folder / "moved")


def test_a_moved_copy_runs_a_built_in_scenario_with_its_own_parts(moved, tmp_path):
    scenario = moved / "lib/gilroy/demo/scenarios/stale-scales.yaml"
    assert "mismatch" in run(moved / "bin/gilroy", "run", scenario, cwd=tmp_path).stdout
    assert not [path for path in moved.rglob("*") if path.is_symlink()]


def test_the_installed_probe_needs_only_the_c_library(moved):
    headers = run("objdump", "--private-headers", moved / "lib/gilroy/libgilroy-probe.so").stdout
    needed = re.findall(r"NEEDED +(\S+)", headers)
    assert "libc.so.6" in needed
    assert all(re.match(r"ld-linux|lib(c|dl|pthread)\.so", name) for name in needed), needed


def test_the_man_page_has_every_command_and_option(moved):
    page = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=999n", moved / "share/man/man1/gilroy.1")
    assert page.stderr == ""
    commands = re.findall(r"^  ([a-z]+)  ", run(moved / "bin/gilroy", "--help").stdout, re.M)
    assert "run" in commands
    for command in commands:
        for line in run(moved / "bin/gilroy", command, "--help").stdout.splitlines():
            assert " ".join(line.split()) in " ".join(page.stdout.split())


def test_uninstall_leaves_no_file_of_its_own(tmp_path):
    prefix = make("install", tmp_path)
    (prefix / "bin/other").touch()
    make("uninstall", tmp_path)
    assert [path.name for path in prefix.rglob("*") if not path.is_dir()] == ["other"]
