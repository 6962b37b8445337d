"""The scripts that install packages and build environments, run against stand-ins for the real tools."""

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
PLAIN_TOOLS = "awk cat dirname env find mkdir rm sed sort touch chmod".split()


class Machine:
    """A copy of the scripts, and a PATH that holds only plain tools and stand-ins that log their calls."""

    def __init__(self, folder):
        self.folder = folder
        for name in ("bin", "ci", "scenarios/real"):
            (folder / name).mkdir(parents=True)
        for name in PLAIN_TOOLS:
            (folder / "bin" / name).symlink_to(shutil.which(name))
        for name in ("packages.sh", "environments.sh"):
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
    listed = {(FOLDERS.get(library, library.lower()), scenario) for library, scenario in rows}
    assert listed == {(path.parent.name, path.stem) for path in REAL.glob("*/*.yaml")}
