"""The scripts that install packages, build environments and run a night, against stand-ins for the tools."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

TOP = Path(__file__).resolve().parents[3]
REAL = TOP / "scenarios/real"
# Any other library's folder is its name in lower case.
FOLDERS = {"ONNX Runtime": "onnxruntime", "scikit-learn": "sklearn"}
PLAIN_TOOLS = "awk cat chmod cp dirname env find grep mkdir realpath rm rmdir sed sort tee touch wc".split()


class Machine:
    """A copy of the scripts, and a PATH that holds only plain tools and stand-ins that log their calls."""

    def __init__(self, folder):
        self.folder = folder
        for name in ("bin", "ci", "scenarios/real"):
            (folder / name).mkdir(parents=True)
        for name in PLAIN_TOOLS:
            (folder / "bin" / name).symlink_to(shutil.which(name))
        for name in ("packages.sh", "environments.sh", "nightly.sh", "newest.jq"):
            shutil.copy(TOP / "ci" / name, folder / "ci")

    def tool(self, name, body="", logged=True):
        path = self.folder / "bin" / name
        log = f'echo "{name} $*" >>"{self.folder}/calls"' if logged else ""
        path.write_text(f"#!/bin/sh\n{log}\n{body}\n")
        path.chmod(0o755)

    def calls(self):
        log = self.folder / "calls"
        return log.read_text().splitlines() if log.exists() else []

    def run(self, script, *args, **env):
        return subprocess.run(
            [self.folder / "ci" / script, *args],
            cwd=self.folder,
            env={"PATH": str(self.folder / "bin"), **env},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    (tmp_path / "ci/packages.txt").write_text(
        "# A comment.\n\nbuild sed command:sed\nbuild libabsent-dev module:absent\n"
        "test absent-tool command:absent-tool\ntest? absent-extra command:absent-extra\n"
    )
    (tmp_path / "scenarios/real/environments.txt").write_text(
        "one python=3.12=*cp312 pip: a==1 b\ntwo broken\n"
    )
    machine.tool("id", "echo 0", logged=False)
    return machine


def test_only_the_groups_missing_packages_are_announced_and_installed(machine):
    machine.tool("apt-get")
    done = machine.run("packages.sh", "build")
    assert (done.returncode, done.stdout) == (0, "Installing missing packages with apt-get: libabsent-dev\n")
    assert machine.calls()[-1].endswith("install -y --no-install-recommends libabsent-dev")


def test_nothing_is_done_when_dpkg_has_every_package(machine):
    machine.tool("apt-get")
    machine.tool("dpkg-query", "printf 'installed:libabsent-dev '", logged=False)
    done = machine.run("packages.sh", "build")
    assert (done.returncode, done.stdout, done.stderr, machine.calls()) == (0, "", "", [])


def test_an_ordinary_user_installs_through_sudo_without_a_hidden_prompt(machine):
    machine.tool("id", "echo 1000", logged=False)
    machine.tool("apt-get")
    machine.tool("sudo")
    assert machine.run("packages.sh", "build").returncode == 0
    assert [call.split()[:2] for call in machine.calls()] == [["sudo", "-n"]] * 2


@pytest.mark.parametrize("has_apt", [False, True])
def test_packages_are_listed_where_they_are_not_to_be_installed(machine, has_apt):
    if has_apt:
        machine.tool("apt-get")
    done = machine.run("packages.sh", "build", "test", INSTALL_PACKAGES="no" if has_apt else "yes")
    assert (done.returncode, machine.calls()) == (1, [])
    assert done.stderr.endswith("then try again: libabsent-dev absent-tool\n")


def test_an_optional_package_that_does_not_install_stops_nothing(machine):
    machine.tool("apt-get", 'case "$*" in *absent-extra) exit 100 ;; esac')
    done = machine.run("packages.sh", "test")
    assert (done.returncode, done.stderr) == (0, "Going on without: absent-extra\n")


CONDA = """
mkdir -p "$5/bin"
printf '#!/bin/sh\\necho "python $*" >>calls\\n' >"$5/bin/python"
chmod +x "$5/bin/python"
case "$*" in *broken) exit 1 ;; esac
"""


def test_a_scenarios_environment_is_built_once_with_its_pip_requirements(machine):
    machine.tool("mamba", CONDA)
    (machine.folder / "python=3.12=matches-the-spec-cp312").touch()
    (machine.folder / "scenarios/real/case.yaml").write_text("python: ../../.envs/one  # why\n")
    assert [machine.run("environments.sh", "scenarios/real").returncode for _ in range(2)] == [0, 0]
    create, install = machine.calls()
    assert create.endswith("--channel conda-forge python=3.12=*cp312 pip")
    assert install == "python -m pip install --quiet a==1 b"


def test_a_half_made_environment_is_built_again_and_a_failed_one_removed(machine):
    machine.tool("conda", CONDA)
    (machine.folder / ".envs/one").mkdir(parents=True)
    (machine.folder / ".envs/one.unfinished").touch()
    assert machine.run("environments.sh", "two", "one").returncode == 1
    assert os.listdir(machine.folder / ".envs") == ["one"]
    assert (machine.folder / ".envs/one/bin/python").exists()


def test_without_a_tool_for_environments_the_status_says_so(machine):
    done = machine.run("environments.sh", "one")
    assert done.returncode == 3
    assert "micromamba, mamba or conda" in done.stderr


GILROY = """
[ "$1" = run ] || exit 0
while [ "$1" != --out ]; do shift; done
mkdir -p "$2" && cp summary.json "$2"
exit 1
"""


@pytest.fixture
def night(machine):
    """A machine with one old case and two defects, whose gilroy gives summary.json as each run's result."""
    if not shutil.which("jq"):
        pytest.skip("needs jq")
    (machine.folder / "bin/jq").symlink_to(shutil.which("jq"))
    (machine.folder / "build").symlink_to("bin")
    machine.tool("gilroy", GILROY)
    machine.tool("make", logged=False)
    real = machine.folder / "scenarios/real"
    (real / "environments.txt").write_text(
        "one python=3.12 pip: scikit-learn==1.0 numpy==2.0 torch==3.0\none-t python=3.12\n"
    )
    for name, environment in (("old", "one"), ("sklearn/first", "one"), ("numpy/second", "one-t")):
        (real / name).parent.mkdir(exist_ok=True)
        (real / f"{name}.yaml").write_text(f"python: ../.envs/{environment}\n")
    return machine


def run_night(machine, leg, *results):
    (machine.folder / "summary.json").write_text(json.dumps({"scenarios": results}))
    statuses = [machine.run("nightly.sh", half, "night", LEGS=leg).returncode for half in ("run", "report")]
    return statuses, (machine.folder / "night/summary.md").read_text()


def missed(name, folder="sklearn", **changes):
    """The result of a scenario that ran to its end, on a newer scikit-learn, and found nothing."""
    expect = [{"kind": ["leak"], "culprit": "fit"}]
    packages = {"scikit_learn": "1.1", "numpy": "2.0.0", "torch": "3.0+cpu"}
    return {
        "name": name,
        "file": f"scenarios/real/{folder}-defects/{name}.yaml",
        "verdict": "fail",
        "complete": True,
        "expect": expect,
        "missing": expect,
        "environment": {"packages": packages},
        "unchecked": [],
        "findings": [],
        **changes,
    }


def runs_of_gilroy(machine):
    return [call for call in machine.calls() if call.startswith("gilroy run")]


def test_the_real_leg_runs_every_folder_with_the_scenarios_own_budgets(night):
    night.tool("mamba", CONDA)
    run_night(night, "real")
    (run,) = runs_of_gilroy(night)
    assert run.endswith(" scenarios/real scenarios/real/numpy scenarios/real/sklearn")
    assert "--duration" not in run


def test_the_newest_leg_runs_each_defect_in_a_fresh_environment_without_pins(night):
    night.tool("mamba", CONDA)
    (night.folder / ".envs/one-newest").mkdir(parents=True)
    run_night(night, "newest")
    assert "python -m pip install --quiet scikit-learn numpy torch" in night.calls()
    assert [re.findall(r"--duration|\.envs/\S+|\S+\.yaml", run) for run in runs_of_gilroy(night)] == [
        [".envs/one-newest", "scenarios/real/sklearn/first.yaml"],
        [".envs/one-t-newest", "scenarios/real/numpy/second.yaml"],
    ]
    assert os.listdir(night.folder / ".envs") == []


def test_a_fix_is_told_with_its_versions_and_does_not_fail_the_night(night):
    night.tool("mamba", CONDA)
    statuses, summary = run_night(
        night,
        "newest",
        missed("whole", findings=[{"kind": "oom", "minor": True}]),
        missed("half", expect=[{"kind": ["leak"], "culprit": "fit"}, {"kind": ["crash"]}]),
    )
    assert statuses == [0, 0]
    assert re.findall(r"\*\*Fixed:\*\* (.*)", summary) == [
        "`half`, in part (fit), is no longer found with scikit-learn 1.1 in place of 1.0.",
        "`whole` is no longer found with scikit-learn 1.1 in place of 1.0.",
    ]


def test_a_defect_that_is_missing_for_any_other_reason_is_not_called_fixed(night):
    night.tool("mamba", CONDA)
    results = [
        missed("skipped", verdict="skipped", environment=None),
        missed("broken", verdict="broken"),
        missed("unfinished", complete=False),
        missed("unchecked", unchecked=[{"what": "steps", "why": "The time ran out."}]),
        missed("same-release", folder="numpy"),
        missed("same-release-other-build", folder="pytorch"),
        missed("unpinned", folder="pillow"),
        missed("hidden", findings=[{"kind": "exception"}]),
        missed("renamed", findings=[{"kind": "leak", "minor": True}]),
        missed("found-with-another", missing=None, findings=[{"kind": "crash"}]),
    ]
    statuses, summary = run_night(night, "newest", missed("found", verdict="pass", missing=None), *results)
    assert statuses == [0, 0]
    assert "Fixed" not in summary
    assert set(re.findall(r"Undecided.*`(.*)`", summary)) == {result["name"] for result in results}
    assert "of one: 1 of 11 scenarios" in summary


def test_newest_releases_that_do_not_install_fail_the_night(night):
    night.tool("mamba", "exit 1")
    statuses, summary = run_night(night, "newest")
    assert (statuses, runs_of_gilroy(night)) == ([1, 1], [])
    assert "**Failed:** one did not build" in summary


def test_the_newest_leg_is_not_run_without_a_tool_for_environments(night):
    statuses, summary = run_night(night, "newest")
    assert statuses == [0, 125]
    assert "Not run: newest needs" in summary


def test_every_real_scenario_names_a_listed_environment():
    listed = set(re.findall(r"^\w\S*", (REAL / "environments.txt").read_text(), re.M))
    named = {
        name for path in REAL.rglob("*.yaml") for name in re.findall(r"\.envs/([\w.+-]+)", path.read_text())
    }
    assert named
    assert named <= listed


def test_every_real_scenario_finds_its_workload_and_the_environments_from_its_folder():
    for path in REAL.rglob("*.yaml"):
        keys = dict(re.findall(r"^(workload|python): (\S+)", path.read_text(), re.M))
        assert "workload" not in keys or (path.parent / keys["workload"]).is_file(), path
        assert Path(os.path.normpath(path.parent / keys["python"])).parent == TOP / ".envs", path


def test_the_defects_page_and_the_library_folders_list_the_same_scenarios():
    page = (TOP / "docs/defects.md").read_text()
    rows = re.findall(r"^\| (\w[^|,]*)[^|]* \| `([\w.-]+)` \|", page, re.M)
    listed = {(FOLDERS.get(library, library.lower()) + "-defects", scenario) for library, scenario in rows}
    assert listed == {(path.parent.name, path.stem) for path in REAL.glob("*/*.yaml")}


def test_no_folder_beside_the_real_workloads_passes_for_an_installed_library():
    assert not [path.parent.name for path in REAL.glob("*/*.yaml") if path.parent.name.isidentifier()]
