"""A finding holds a data file's path and hash, no report prints one, and a replay finds it again."""

import hashlib
import json
import shutil
import subprocess
import sys

import pytest

SECRET = "made-up-token-4711"
WORKLOAD = """
    from pathlib import Path
    from neighbour import fail
    TOKEN = (Path(__file__).resolve().parent / "%s").read_text()
    def step(ctx):
        fail()
"""


def find(gilroy, *options, name="token.json", neighbour="def fail():\n    raise ValueError\n"):
    data = gilroy.write(f"project/stress/{name}", SECRET).resolve()
    gilroy.write("project/stress/neighbour.py", neighbour)
    run = gilroy.run("--trials", 1, *options, gilroy.write("project/stress/work.py", WORKLOAD % name))
    return run, run.folder / run.only("exception")["folder"], data


def holders(folder):
    return [
        path.name for path in folder.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()
    ]


@pytest.mark.parametrize("name", ["token.json", "../keys/token.yaml", ".env"])
def test_only_the_path_and_hash_are_kept(gilroy, name):
    run, folder, data = find(gilroy, name=name)
    digest = hashlib.sha256(SECRET.encode()).hexdigest()
    (kept,) = json.loads((folder / "finding.json").read_text())["data"]
    assert (kept["path"], kept["sha256"], kept["copied"]) == (str(data), digest, False)
    report = gilroy("report", "--markdown", run.folder).stdout
    assert (SECRET in report, digest in report, "def fail():" in report) == (False, True, True)
    assert gilroy("replay", folder).returncode == 1
    assert holders(run.folder) == []
    data.unlink()
    replay = gilroy("replay", folder)
    assert (replay.returncode, f"{data}, which is missing" in replay.stdout + replay.stderr) == (125, True)


def test_changed_file_is_named_until_the_right_one_is_put_in_the_folder(gilroy):
    _, folder, data = find(gilroy)
    data.write_text("another")
    for command in (["replay"], ["bisect", "--good", "a", "--bad", "b"]):
        refused = gilroy(*command, folder)
        assert (refused.returncode, f"{data}, which has changed" in refused.stderr) == (125, True)
    (folder / "workload/token.json").write_text(SECRET)
    assert gilroy("replay", folder).returncode == 1


def test_merged_finding_replays_and_shrinks_to_its_own_workload(gilroy):
    run, _, _ = find(gilroy)
    merged = gilroy.results_of("merge", run.folder)
    folder = merged.folder / merged.only("exception")["folder"]
    assert gilroy("replay", "--shrink", folder).returncode == 1
    assert "workload: workload/work.py" in (folder / "shrunk.yaml").read_text()
    assert holders(merged.folder) == []


@pytest.mark.parametrize("as_released", [False, True])
def test_copy_replays_elsewhere_and_is_never_printed(gilroy, as_released):
    run, folder, _ = find(gilroy, "--copy-data")
    shutil.rmtree(gilroy.folder / "project")
    if as_released:
        record = json.loads((folder / "finding.json").read_text())
        del record["data"]
        (folder / "finding.json").write_text(json.dumps(record))
    assert gilroy("replay", folder).returncode == 1
    report = gilroy("report", "--markdown", folder).stdout
    assert ("token.json" in report, SECRET in report) == (True, False)
    assert holders(run.folder) == ["token.json"]


def test_file_that_the_workload_writes_first_is_no_input(gilroy):
    workload = """
        import os, pathlib
        def step(ctx):
            scratch = pathlib.Path(__file__).with_name("scratch.txt")
            scratch.write_text(str(os.getpid()))
            int("x" + scratch.read_text()[:0])
    """
    run = gilroy.scenario(workload)
    (gilroy.folder / "scratch.txt").unlink()
    assert gilroy("replay", run.folder / run.only("exception")["folder"]).returncode == 1


def test_native_module_is_used_where_it_is_even_once_rebuilt(gilroy, compile_native):
    module = gilroy.folder / "bugs.so"
    shutil.copy(compile_native("bugs.c", python=sys.executable) / "bugs.so", module)
    run = gilroy.scenario("import bugs\ndef step(ctx):\n    bugs.writes_to_null()\n")
    folder = run.folder / run.only("crash")["folder"]
    assert list(folder.rglob("*.so")) == []
    module.write_bytes(module.read_bytes() + b"\0")
    replay = gilroy.results_of("replay", folder)
    assert (replay.status, replay.summary["replay"]["differences"]) == (1, [f"{module} has changed"])
    module.unlink()
    replay = gilroy.results_of("replay", folder)
    assert (replay.status, f"{module}, which is missing" in replay.scenario["reason"]) == (125, True)


def test_bisection_finds_the_data_where_it_was(gilroy, monkeypatch):
    def git(*arguments):
        names = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
        return subprocess.check_output(["git", *names, *arguments], cwd=tree, text=True).strip()

    tree = gilroy.write("tree/tested.py", "").parent
    git("init", "-q")
    for number, body in enumerate(["pass", "raise KeyError", "raise KeyError"]):
        gilroy.write("tree/tested.py", f"def work():\n    {body}\n# {number}\n")
        git("add", "tested.py")
        git("commit", "-qm", str(number))
    monkeypatch.setenv("PYTHONPATH", str(tree))
    _, folder, _ = find(gilroy, neighbour="from tested import work as fail\n")
    search = gilroy.results_of("bisect", "--good", "HEAD~2", "--bad", "HEAD", folder, cwd=tree)
    assert search.summary["bisect"]["first_bad"] == git("rev-parse", "HEAD~1"), search.text
    assert holders(search.folder) == []
