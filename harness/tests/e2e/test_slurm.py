"""`gilroy slurm`, with a stand-in for sbatch. `make test-slurm` uses a real Slurm."""

import json
import os
import subprocess
import sys

import pytest

SBATCH = """\
import json, os, subprocess, sys
words = sys.argv[1:]
with open(os.environ["SBATCH_CALLS"], "a") as calls:
    print(json.dumps(words), file=calls)
if os.path.basename(words[-1]) == os.environ.get("SBATCH_REFUSES"):
    sys.exit("sbatch: error: invalid partition")
print("41;cluster" if words[-1].endswith("task.sh") else "42")
if "--wait" in words:
    with open(words[-1].replace("merge.sh", "merge.log"), "w") as log:
        sys.exit(subprocess.run(["sh", words[-1]], stdout=log).returncode)
"""
WORKLOAD = "def step(ctx):\n    assert ctx.seed % 3\n"
OUT = "it's 100% $HOME"


@pytest.fixture
def sbatch(tmp_path, monkeypatch):
    """Returns a function that gives the words of each call so far."""
    tool, calls = tmp_path / "bin/sbatch", tmp_path / "calls"
    tool.parent.mkdir()
    tool.write_text(f"#!{sys.executable}\n{SBATCH}")
    tool.chmod(0o755)
    calls.touch()
    monkeypatch.setenv("PATH", str(tool.parent), prepend=os.pathsep)
    monkeypatch.setenv("SBATCH_CALLS", str(calls))
    (tmp_path / "work.py").write_text(WORKLOAD)
    (tmp_path / "a b.yaml").write_text("workload: work.py\nsteps: 1\ntrials: 12\n")
    return lambda: [json.loads(line) for line in calls.read_text().splitlines()]


def run_job(script, task=0):
    environment = {**os.environ, "SLURM_ARRAY_TASK_ID": str(task)}
    return subprocess.run(
        ["sh", script], cwd="/", env=environment, capture_output=True, text=True, timeout=120
    )


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def test_the_merge_follows_the_array_however_it_ends(gilroy, sbatch, tmp_path):
    done = gilroy("slurm", "-p", "short", "--shards=3", "--time", "5", "--out", OUT, "--", "a b.yaml")
    assert done.returncode == 0, done.stderr
    array, merge = sbatch()
    assert "-p short --time 5 --parsable --requeue --array=1-3" in " ".join(array)
    assert "-p short --time 5 --parsable --requeue --dependency=afterany:41" in " ".join(merge)
    assert f"--output={tmp_path}/it's 100%% $HOME/shard-%a.log" in array


def test_tasks_share_a_fresh_seed_and_their_merge_holds_every_trial(gilroy, sbatch, tmp_path):
    (tmp_path / "work.py").write_text("def step(ctx): pass\n")
    gilroy("slurm", "--shards", "2", "--out", OUT, "--", "--history", "past.sqlite", "a b.yaml")
    out = tmp_path / OUT
    assert [run_job(out / "task.sh", task).returncode for task in (1, 2, 2)] == [0, 0, 0]
    assert not (tmp_path / "past.sqlite").exists()
    assert [run_job(out / "merge.sh").returncode for _ in range(2)] == [0, 0]
    assert summary(out / "merged")["scenarios"][0]["trials"] == 12
    assert (tmp_path / "past.sqlite").exists()


def test_a_task_that_never_ran_fails_the_merge(gilroy, sbatch, tmp_path):
    (tmp_path / "work.py").write_text("def step(ctx): pass\n")
    gilroy("slurm", "--shards", "2", "--out", "out", "--", "a b.yaml")
    run_job(tmp_path / "out/task.sh", 1)
    assert run_job(tmp_path / "out/merge.sh").returncode != 0
    assert not summary(tmp_path / "out/merged")["complete"]


def test_known_findings_reach_the_merge(gilroy, sbatch, tmp_path):
    assert gilroy("run", "--seed", "1", "--out", "single", "a b.yaml").returncode == 1
    finding = summary(tmp_path / "single")["scenarios"][0]["findings"][0]
    (tmp_path / "known").write_text(f"{finding['id']} unlucky seeds\n")
    gilroy("slurm", "--shards", "1", "--out", "out", "--", "--known=known", "--seed", "1", "a b.yaml")
    assert run_job(tmp_path / "out/task.sh", 1).returncode == 0
    assert run_job(tmp_path / "out/merge.sh").returncode == 0
    assert summary(tmp_path / "out/merged")["scenarios"][0]["findings"][0]["hits"] == finding["hits"]


def test_waiting_gives_the_merges_output_and_status(gilroy, sbatch):
    done = gilroy("slurm", "--shards", "2", "--out", "out", "--wait", "--", "--", "work.py", "--out", "x")
    assert done.returncode == 125
    assert "No task started" in done.stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--out out -- work.py", "usage: gilroy slurm"),
        ("--shards 0 --out out -- work.py", "--shards: must be at least 1"),
        ("--shards 2 --out out work.py -- --seed 1", "targets go after --"),
        ("--shards 2 --out out --array=1-9 -- work.py", "leave out --array"),
        ("--shards 2 --out out -- --shard 1/2 work.py", "leave out --shard"),
        ("--shards 2 --out out -- --trails 3 work.py", "unknown option --trails"),
        ("--shards 2 --out out -- --trials 3", "name a target"),
        ("--shards 2 --out out -- absent.yaml", "absent.yaml"),
        ("--shards 2 --out bin -- work.py", "bin is not empty"),
        ("--shards 2 --out a\\b -- work.py", "backslash"),
    ],
)
def test_mistakes_are_found_before_anything_is_submitted(gilroy, sbatch, tmp_path, words, cause):
    done = gilroy("slurm", *words.split())
    assert (done.returncode, sbatch()) == (2, [])
    assert cause in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_refused_array_leaves_the_folder_ready_for_another_try(gilroy, sbatch, tmp_path, monkeypatch):
    monkeypatch.setenv("SBATCH_REFUSES", "task.sh")
    done = gilroy("slurm", "--shards", "2", "--out", "out", "--", "work.py")
    assert done.returncode == 125
    assert "invalid partition" in done.stderr
    assert os.listdir(tmp_path / "out") == []


def test_a_refused_merge_says_how_to_run_it_by_hand(gilroy, sbatch, monkeypatch):
    monkeypatch.setenv("SBATCH_REFUSES", "merge.sh")
    done = gilroy("slurm", "--shards", "2", "--out", "out", "--", "work.py")
    assert done.returncode == 125
    assert "When job 41 has ended, run: sh out/merge.sh" in done.stderr
