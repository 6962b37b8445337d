"""gilroy merge."""

import json
import shutil

import pytest
from stored_runs import finding, scenario, store


def shard(tmp_path, index, *scenarios, **members):
    return store(
        tmp_path / f"s{index}",
        *(scenarios or [scenario("one")]),
        shard={"index": index, "count": 2},
        **members,
    )


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text())


def crash(**members):
    return finding("aaaaaaaa", "crash", "it crashes", **members)


def test_merge_copies_the_folder_of_the_earliest_sighting(gilroy, tmp_path):
    shard(tmp_path, 1, scenario("one", crash(first_trial=6)), scenario("two"))
    shard(
        tmp_path,
        2,
        scenario("one", crash(first_trial=3)),
        scenario("two", crash(folder="findings/aaaaaaaa-2")),
    )
    result = gilroy("merge", "--out", "all", "s1", "s2", "s2")
    assert result.returncode == 1
    assert "10 of 40 trials" in result.stdout
    folders = [one["findings"][0]["folder"] for one in summary_of(tmp_path / "all")["scenarios"]]
    assert folders == ["findings/aaaaaaaa", "findings/aaaaaaaa-2"]
    record = json.loads((tmp_path / "all/findings/aaaaaaaa/finding.json").read_text())
    assert (record["finding"]["hits"], record["trials"]) == (10, 40)
    assert "of s2" in (tmp_path / "all/findings/aaaaaaaa/workload/work.py").read_text()


def test_finding_whose_folder_was_lost_is_still_reported(gilroy, tmp_path):
    shard(tmp_path, 1)
    shutil.rmtree(shard(tmp_path, 2, scenario("one", crash())) / "findings")
    result = gilroy("merge", "--out", "all", "s1", "s2")
    assert result.returncode == 1
    assert "Its folder is missing from s2" in result.stdout


def test_known_finding_passes_and_a_stale_entry_is_pointed_out(gilroy, tmp_path):
    shard(tmp_path, 1, scenario("one", crash()))
    shard(tmp_path, 2)
    (tmp_path / "known.txt").write_text("aaaaaaaa reported\nbbbbbbbb fixed\n")
    result = gilroy("merge", "--out", "all", "--known", "known.txt", "s1", "s2")
    assert result.returncode == 0
    assert "known.txt:2: known finding bbbbbbbb matched nothing" in result.stdout


@pytest.mark.parametrize(
    ("second", "status", "message"),
    [
        (None, 125, "s2: no such folder"),
        ('{"format": 1, "complete": false}', 125, "stopped before it recorded anything"),
        ('{"format": 1, "seed": 8}', 2, "s2 is of another campaign"),
        ('{"format": 9}', 2, "format 9 is newer"),
        ('{"format": 1, "scenarios": [{"findings": [{"folder": "../s1"}]}]}', 2, "inside the run"),
    ],
)
def test_merge_without_a_shard_does_not_pass_but_reports_the_rest(gilroy, tmp_path, second, status, message):
    shard(tmp_path, 1)
    if second:
        (tmp_path / "s2").mkdir()
        (tmp_path / "s2/summary.json").write_text(second)
    result = gilroy("merge", "--out", "all", "s1", "s2")
    assert result.returncode == status
    assert message in result.stdout
    assert "Shard 2 of 2 is missing." in (tmp_path / "all/report.html").read_text()
    summary = summary_of(tmp_path / "all")
    assert (summary["complete"], summary["scenarios"][0]["trials"]) == (False, 20)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "all"], "name the shards' folders"),
        (["--out", "all", "absent"], "nothing to merge: absent: no such folder"),
        (["--out", "all", "--known", "absent.txt", "s1"], "absent.txt"),
        (["--out", "s1", "s1"], "s1 already holds a run"),
    ],
)
def test_bad_usage_writes_nothing(gilroy, tmp_path, arguments, message):
    before = summary_of(shard(tmp_path, 1))
    result = gilroy("merge", *arguments)
    assert result.returncode == 2
    assert message in result.stderr
    assert not (tmp_path / "all").exists()
    assert summary_of(tmp_path / "s1") == before


def test_shards_merged_twice_count_once_in_the_history(gilroy, tmp_path):
    shard(tmp_path, 1, scenario("one", crash()))
    shard(tmp_path, 2)
    for out in ("first", "again"):
        gilroy("merge", "--out", out, "--history", "nights.sqlite", "s1", "s2")
        assert summary_of(tmp_path / out)["scenarios"][0]["findings"][0]["history"]["status"] == "new"
    assert "5 of 40 trials" in gilroy("history", "--history", "nights.sqlite").stdout


def essence(run):
    """All that must not depend on how the work was split."""
    return [
        {
            **{key: one[key] for key in ("name", "verdict", "trials", "steps", "clean_trials")},
            "findings": [
                [found[key] for key in ("id", "title", "hits", "first_trial")] for found in one["findings"]
            ],
        }
        for one in run.summary["scenarios"]
    ]


def test_three_shards_merged_equal_one_run(gilroy):
    gilroy.write(
        "work.py",
        """
        import os

        def refuse():
            raise ValueError("unlucky")

        def step(ctx):
            if ctx.seed % 5 == 0:
                os.abort()
            if ctx.seed % 5 == 1:
                refuse()
        """,
    )
    gilroy.write("calm.py", "def step(ctx): pass")
    gilroy.write("cases/faulty.yaml", "{workload: ../work.py, trials: 25, steps: 2}")
    gilroy.write("cases/few.yaml", "{workload: ../calm.py, trials: 2, steps: 2}")
    whole = gilroy.run("cases")
    shards = [gilroy.run("--shard", f"{index}/3", "cases").folder for index in (1, 2, 3)]
    merged = gilroy.results_of("merge", *shards)
    assert sorted(found["kind"] for found in whole.findings) == ["crash", "exception"]
    assert essence(merged) == essence(whole)
    assert merged.status == whole.status == 1
    assert gilroy("replay", merged.folder / merged.findings[0]["folder"]).returncode == 1
