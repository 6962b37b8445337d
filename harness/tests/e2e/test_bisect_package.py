"""gilroy bisect --package, offline, on wheels that the tests make."""

import json
import os
import subprocess
import sys
import zipfile

import pytest

WORKLOAD = """
import thing
import helper

def step(ctx):
    thing.work()
"""

FINE = "def work():\n    pass\n"
BUGGY = "def work():\n    raise ValueError('the bug')\n"
OTHER = "import os\ndef work():\n    os.abort()\n"


@pytest.fixture
def release(tmp_path, monkeypatch):
    """Adds a release to the only place where pip looks. None makes one without a wheel."""
    wheels = tmp_path / "wheels"
    wheels.mkdir()
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", "wheels")

    def add(version, source, name="thing", files=None):
        if source is None:
            (wheels / f"{name}-{version}.tar.gz").touch()
            return
        info = f"{name}-{version}.dist-info"
        with zipfile.ZipFile(wheels / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            wheel.writestr(f"{name}.py", source)
            for path, contents in (files or {}).items():
                wheel.writestr(path, contents)
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", "")

    return add


@pytest.fixture
def site(tmp_path):
    """The user's own packages: pip, the helper, and a version of the thing that does not import."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "mine"], check=True)
    (folder,) = (tmp_path / "mine/lib").glob("*/site-packages")
    (folder / "pip").symlink_to(pytest.importorskip("pip").__path__[0])
    (folder / "helper.py").touch()
    (folder / "thing.py").write_text("raise ImportError('the installed one')\n")
    (folder / "thing-0.1.dist-info").mkdir()
    (folder / "thing-0.1.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: thing\nVersion: 0.1\n")
    (folder / "thing-0.1.dist-info/RECORD").write_text("thing.py,,\n")
    return folder


@pytest.fixture
def bisect(gilroy, site, tmp_path):
    (tmp_path / "workload.py").write_text(WORKLOAD)
    (tmp_path / "hunt.yaml").write_text("workload: workload.py\nsteps: 1\n")

    def run(good, bad, *words, status=0, package="thing"):
        done = gilroy(
            "bisect",
            "--package",
            package,
            "--good",
            good,
            "--bad",
            bad,
            "--python",
            "mine",
            "--out",
            "out",
            "--seed",
            "1",
            *words,
            "hunt.yaml",
        )
        assert done.returncode == status, done.stdout + done.stderr
        summary = tmp_path / "out/summary.json"
        result = json.loads(summary.read_text())["bisect"] if summary.exists() else {}
        return {**result, "said": done.stdout + done.stderr}

    return run


def test_first_bad_release_is_found_on_top_of_the_users_packages(release, bisect, site):
    for version in ("1.0", "1.2", "1.9"):
        release(version, FINE)
    for version in ("1.10rc1", "1.10", "1.11", "2.0.0"):
        release(version, BUGGY)
    release("1.1", None)
    result = bisect("1.0", "2")
    assert (result["first_bad"], result["direction"]) == ("1.10", "regression")
    assert "the installed one" in (site / "thing.py").read_text()
    assert sorted(path.name for path in site.glob("thing*")) == ["thing-0.1.dist-info", "thing.py"]


def test_release_that_fixed_it_is_found_with_a_python_that_has_no_pip(release, bisect, site):
    pytest.importorskip("ensurepip")
    (site / "pip").unlink()
    for version, source in (("1", BUGGY), ("2", FINE)):
        release(version, source)
    result = bisect("2", "1")
    assert (result["fixed_in"], result["first_bad"], result["last_bad"]) == ("2", "2", "1")
    assert "Fixed in 2" in result["said"]


def test_failure_that_turned_into_another_is_not_called_fixed(release, bisect):
    for version, source in (("1", BUGGY), ("2", OTHER), ("3", FINE)):
        release(version, source)
    result = bisect("3", "1")
    assert (result["outcome"], result["first_bad"], result["fixed_in"]) == ("turned", "2", "3")
    assert result["turned_into"]["kind"] == "crash"


def test_bug_is_followed_through_a_renamed_function(release, bisect, tmp_path):
    loader = "import ctypes, os\nwork = ctypes.CDLL(os.path.dirname(__file__) + '/libthing.so').work\n"
    for version, name in (("1", "old_name"), ("2", "new_name")):
        source = f"void {name}(void) {{ *(volatile int *)0 = 1; }}\nvoid work(void) {{ {name}(); }}\n"
        command = ["cc", "-shared", "-fPIC", "-o", tmp_path / "libthing.so", "-xc", "-"]
        subprocess.run(command, input=source, text=True, check=True)
        release(version, loader, files={"libthing.so": (tmp_path / "libthing.so").read_bytes()})
    release("3", FINE)
    result = bisect("3", "1")
    assert (result["outcome"], result["fixed_in"]) == ("found", "3")
    assert "under another id" in result["said"]


def test_release_without_a_wheel_leaves_a_range(release, bisect):
    for version, source in (("1", FINE), ("2", None), ("3", BUGGY)):
        release(version, source)
    result = bisect("1", "3", status=125)
    assert (result["first_bad"], result["candidates"]) == (None, ["2", "3"])
    assert "no wheel for this Python" in result["said"]


def test_isolated_release_has_only_what_is_installed_with_it(release, bisect):
    for version in ("1", "2"):
        release(version, "import first, second\n" + BUGGY)
    release("1", "", name="first")
    release("1", "", name="second")
    result = bisect("1", "2", "--isolated", "--with", "first", "--with=second==1", status=125)
    assert "No module named 'helper'" in result["said"]


def test_requirement_that_cannot_be_installed_is_named(release, bisect):
    release("1", FINE)
    release("2", BUGGY)
    assert "absent" in bisect("1", "2", "--with", "absent", status=125)["said"]


def test_copy_on_the_module_path_is_noticed(release, bisect, site, monkeypatch):
    release("1", FINE)
    release("2", BUGGY)
    monkeypatch.setenv("PYTHONPATH", str(site))
    assert "thing 0.1 hides the release" in bisect("1", "2", status=125)["said"]


@pytest.mark.parametrize(
    "package, good, cause",
    [
        ("thing", "7", "--good: pip offers no thing 7"),
        ("thing", "2.0", "the same release"),
        ("absent", "1", "cannot list the releases of absent"),
        ("-r x", "1", "not a package's name"),
    ],
)
def test_unknown_package_or_version_is_refused(release, bisect, tmp_path, package, good, cause):
    release("1", FINE)
    release("2", BUGGY)
    assert cause in bisect(good, "2", package=package, status=2)["said"]
    assert not (tmp_path / "out").exists()
