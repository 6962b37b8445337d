"""Fixtures that run the built gilroy as a user would, in a folder of the test's own."""

import glob
import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from inspected import Bystander

ROOT = Path(__file__).resolve().parents[3]
NATIVE = Path(__file__).with_name("native")


class Run:
    """A finished `gilroy run`, with its summary."""

    def __init__(self, process, folder):
        self.status = process.returncode
        self.text = process.stdout + process.stderr
        self.folder = folder
        assert (folder / "summary.json").exists(), self.text
        self.summary = json.loads((folder / "summary.json").read_text())
        self.scenario = self.summary["scenarios"][0] if self.summary["scenarios"] else {}
        self.findings = [f for s in self.summary["scenarios"] for f in s["findings"]]

    def only(self, kind):
        assert [f["kind"] for f in self.findings] == [kind], self.text
        return self.findings[0]

    def left_unchecked(self, words):
        return any(words in entry["why"] for entry in self.scenario["unchecked"])

    def assert_clean(self):
        assert (self.status, self.findings) == (0, []), self.text


class Gilroy:
    def __init__(self, folder):
        self.path = Path(os.environ.get("GILROY", ROOT / "build" / "gilroy"))
        self.folder = folder
        self.runs = 0
        self.launcher = []

    def __call__(self, *arguments, **options):
        options = {"cwd": self.folder, "timeout": 300, "stdin": subprocess.DEVNULL, **options}
        if "input" in options:
            del options["stdin"]
        command = [*self.launcher, str(self.path), *map(str, arguments)]
        return subprocess.run(
            command, capture_output=True, text=True, errors="replace", check=False, **options
        )

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        # Python takes a file of the same size, written in the same second, for the one that it has compiled.
        for compiled in path.parent.glob(f"__pycache__/{glob.escape(path.stem)}.*.pyc"):
            compiled.unlink()
        return path

    def results_of(self, command, *arguments, **options):
        self.runs += 1
        out = self.folder / f"run-{self.runs}"
        return Run(self(command, "--out", out, *arguments, **options), out)

    def run(self, *arguments, python=sys.executable, seed=1, **options):
        return self.results_of("run", "--python", python, "--seed", seed, *arguments, **options)

    def scenario(self, workload, *arguments, python=sys.executable, seed=1, **keys):
        """Runs the workload's text under a scenario of these keys."""
        self.write("work.py", workload)
        keys = {"workload": "work.py", "trials": 1, "steps": 3, **keys}
        self.write("case.yaml", json.dumps({key: value for key, value in keys.items() if value is not None}))
        return self.run(*arguments, "case.yaml", python=python, seed=seed)


@pytest.fixture
def gilroy(tmp_path):
    return Gilroy(tmp_path)


@pytest.fixture(scope="session")
def compile_native(tmp_path_factory):
    """Builds a file of native/ as a library for an interpreter, and returns its folder."""
    built = {}

    def build(source, *flags, python=sys.executable, name=None):
        key = (source, flags, python, name)
        if key not in built:
            folder = tmp_path_factory.mktemp("native")
            query = "import sysconfig; print(sysconfig.get_paths()['include'])"
            include = subprocess.check_output([python, "-I", "-c", query], text=True).strip()
            compiler = "c++" if source.endswith(".cpp") else "cc"
            target = folder / (name or Path(source).stem + ".so")
            command = [compiler, "-shared", "-fPIC", "-O2", "-g", "-pthread", f"-I{include}", NATIVE / source]
            subprocess.run([*command, *flags, "-o", target], check=True)
            built[key] = folder
        return built[key]

    return build


@pytest.fixture
def without_perf_events(gilroy, tmp_path_factory):
    """Has a seccomp filter refuse perf_event_open to all that `gilroy` runs, as Docker does."""
    launcher = tmp_path_factory.getbasetemp() / "without_perf_events"
    if not launcher.exists():
        subprocess.run(["cc", NATIVE / "without_perf_events.c", "-o", launcher], check=True)
    gilroy.launcher = [launcher]


@pytest.fixture(params=["watchpoints", "pages"])
def either_watch(request):
    if request.param == "pages":
        request.getfixturevalue("without_perf_events")


def interpreters():
    """The one that runs the tests, Debian's stripped and debug builds, and any in GILROY_TEST_PYTHONS."""
    others = [path for path in ["/usr/bin/python3", "/usr/bin/python3-dbg"] if Path(path).exists()]
    return [sys.executable, *others, *filter(None, os.environ.get("GILROY_TEST_PYTHONS", "").split(":"))]


@pytest.fixture(params=interpreters())
def any_python(request):
    return request.param


@pytest.fixture
def free_threaded_python():
    python = ROOT / ".envs/python-3.14t/bin/python"
    if not python.exists():
        pytest.skip("needs a free-threaded Python: run ci/environments.sh python-3.14t")
    return python


@pytest.fixture
def planted(gilroy, compile_native):
    """Runs a step that calls these functions of native/bugs.c, the first on line 3."""

    def run(*functions, python=sys.executable, flags=(), prelude="", **keys):
        calls = "".join(f"    bugs.{function}()\n" for function in functions)
        path = [str(compile_native("bugs.c", *flags, python=python))]
        return gilroy.scenario(
            f"import bugs; {prelude}\ndef step(ctx):\n{calls}", python=python, path=path, **keys
        )

    return run


@pytest.fixture
def with_leaks(gilroy, compile_native):
    """Runs a step of these lines, from line 5 on, beside native/leaks.c; with `parts`, under the plan."""

    def run(*lines, setup="pass", prelude="", parts=None, arguments=(), python=sys.executable, **keys):
        body = "".join(f"    {line}\n" for line in lines)
        text = f"import leaks; {prelude}\ndef setup(ctx):\n    {setup}\ndef step(ctx):\n{body}"
        keys = {
            "path": [str(compile_native("leaks.c", python=python))],
            "trials": None,
            "steps": None,
            **keys,
        }
        chosen = ["--only", parts] if parts else []
        return gilroy.scenario(text, *chosen, *arguments, python=python, plan=bool(parts), **keys)

    return run


@pytest.fixture
def bystander(gilroy, compile_native):
    """Starts plain Python processes beside native/stuck.c, and inspects them."""
    programs = Bystander(gilroy, compile_native("stuck.c") / "stuck.so")
    yield programs
    programs.end()


@pytest.fixture
def plan(gilroy, compile_native, monkeypatch):
    """The tests' text starts on line 2."""
    folders = [compile_native(f"{name}.c") for name in ("bugs", "leaks", "races")]
    monkeypatch.setenv("PYTHONPATH", ":".join(map(str, folders)))

    def run(tests, *options, only=None, trials=12, arguments=(), how=("--plan",)):
        head = "import bugs, leaks, races, os, threading, unittest, warnings, pytest"
        gilroy.write("test_suite.py", head + textwrap.dedent(tests))
        budget = [*(["--trials", trials] if trials else []), *(["--only", only] if only else [])]
        return gilroy.run(*how, *budget, *options, "--", "pytest", *arguments)

    return run


@pytest.fixture
def lent_pytest(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(pytest.__file__).parents[1]))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
