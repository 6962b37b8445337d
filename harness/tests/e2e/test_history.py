"""gilroy history."""

import pytest
from stored_runs import finding, scenario, store


@pytest.fixture
def night(gilroy, tmp_path):
    """Records a stored run under results/, as the nightly job's merge does."""

    def record(commit, *findings):
        store(tmp_path / commit, scenario("one", *findings), commit=commit)
        return gilroy("merge", "--out", f"results/{commit}", commit)

    return record


CRASH = finding("aaaaaaaa", "crash", "it crashes")


def test_history_follows_a_finding_from_new_to_gone(gilroy, night):
    night("c1")
    assert gilroy("history").stdout == "No run in the history has had a finding.\n"
    text = night("c2", CRASH).stdout
    assert "history    new\n" in text
    assert "Findings since earlier runs: 1 new." in text
    assert gilroy("history").stdout == (
        "new    aaaaaaaa  crash          it crashes\n"
        "    scenario    one, on Python 3.11\n"
        "    rate        5 of 20 trials: 11.2% to 46.9%, at 95% confidence\n"
        "    seen        first on 2026-01-05, last on 2026-01-05\n"
        "    last clean  c1\n"
        "    folder      results/c2/findings/aaaaaaaa\n"
    )
    assert "gone" not in night("c3").stdout
    assert "gone       aaaaaaaa  it crashes" in night("c4").stdout
    assert "40 trials without it" in gilroy("history").stdout


def test_last_clean_prints_a_commit_or_nothing(gilroy, night):
    night("c1", CRASH)
    night("c2", CRASH, finding("bbbbbbbb", "hang", "it hangs"))
    results = [gilroy("history", "--last-clean", letter * 8) for letter in "bac"]
    assert [(result.returncode, result.stdout) for result in results] == [(0, "c1\n"), (1, ""), (2, "")]


def test_pruned_finding_can_still_be_reported(gilroy, night, tmp_path):
    night("c1", CRASH)
    night("c2")
    assert gilroy("history", "--prune").stdout == "Pruned 0 runs and removed 0 folders.\n"
    assert (
        "Pruned 1 run and removed 1 folder; kept 1 finding"
        in gilroy("history", "--prune", "--keep", "1").stdout
    )
    assert not (tmp_path / "results/c1").exists()
    assert "of c1" in gilroy("report", "--markdown", "results/pruned/findings/aaaaaaaa").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "results/history.sqlite: no history yet"),
        (["--prune"], "no history yet"),
        (["--keep", "3"], "--keep needs --prune"),
        (["--prune", "--last-clean", "aaaaaaaa"], "do not go together"),
        (["results"], "takes only options"),
    ],
)
def test_bad_usage_is_explained_and_makes_no_database(gilroy, tmp_path, arguments, message):
    result = gilroy("history", *arguments)
    assert result.returncode == 2
    assert message in result.stderr
    assert not (tmp_path / "results").exists()
