"""What the released version stored still opens whole. ../released/README.md describes the files."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

STORED = Path(__file__).resolve().parents[1] / "released" / "format-1"
RUNS = ["run", "shard-1", "interrupted", "history/night-4", "replay", "bisection"]
PYTHON = ("--python", sys.executable)
HISTORY = ("--history", "history/history.sqlite")

FREQUENT, RARE = "6ac6f32c", "eb30088b"  # the two exceptions of flaky.py
WRONG_PICTURE, CARELESS = "c4ad2690", "84d9519c"
REPLAYABLE = {
    "gil-violation": "10d2e556",
    "crash": "be0ac4e1",
    "wandering-crash": "60da2bfc",
    "deadlock": "dd320a40",
    "hang": "8b428865",
    "golden-mismatch": WRONG_PICTURE,
    "stale-mismatch": "38e991ff",
    "leak": "c404fb81",
    "exception": FREQUENT,
}


@pytest.fixture(autouse=True)
def project(gilroy, monkeypatch):
    """A copy of the stored project, as gilroy's working directory."""
    for name in ("SHADE", "BROKEN", "PAUSE_AT", "COLUMNS", *(n for n in os.environ if n.startswith("GIT_"))):
        monkeypatch.delenv(name, raising=False)
    shutil.copytree(STORED, gilroy.folder, dirs_exist_ok=True)
    return gilroy.folder


@pytest.fixture
def with_bugs(compile_native, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(compile_native("bugs.c")))


def printed(done, status=0):
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def as_released(text):
    """Later releases add a script to each Markdown report."""
    return re.sub(r"### Without gilroy\n.*?\nmain\(\)\n```\n\n", "", text, flags=re.DOTALL)


def expected(name):
    return (STORED / "expected" / name).read_text(encoding="utf-8")


def load(path):
    return json.loads(path.read_text(encoding="utf-8"))


def findings_of(summary):
    return {finding["id"]: finding for scenario in summary["scenarios"] for finding in scenario["findings"]}


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("run", RUNS)
def test_reports_of_a_run_are_the_released_ones(gilroy, project, run):
    name, folder = Path(run).name, project / run
    (folder / "junit.xml").unlink()
    assert printed(gilroy("report", run)) == expected(f"{name}.txt")
    assert as_released(printed(gilroy("report", "--markdown", run))) == expected(f"{name}.md")
    assert (folder / "junit.xml").read_text(encoding="utf-8") == expected(f"{name}.xml")
    page, summary = (folder / "report.html").read_text(encoding="utf-8"), load(folder / "summary.json")
    assert [finding for finding in findings_of(summary) if finding not in page] == []
    assert summary == load(STORED / run / "summary.json")


@pytest.mark.parametrize(("options", "name"), [((), "findings.txt"), (("--markdown",), "findings.md")])
def test_reports_of_single_findings_are_the_released_ones(gilroy, project, options, name):
    folders = sorted(path.relative_to(project) for path in project.glob("run/findings/*"))
    reports = "".join(printed(gilroy("report", *options, folder)) for folder in folders)
    assert as_released(reports) == expected(name)


def test_shards_merge_as_they_did(gilroy, project):
    printed(gilroy("merge", "--out", "merged", "shard-1", "shard-2"), status=1)
    merged, released = load(project / "merged/summary.json"), json.loads(expected("merged.json"))
    for key in ("gilroy", "started", "seconds"):
        del merged[key], released[key]
    assert merged == released
    for name, finding in findings_of(merged).items():
        assert load(project / "merged" / finding["folder"] / "finding.json")["finding"]["id"] == name


def from_the_future(value):
    """The value with a further field in each of its objects."""
    if isinstance(value, list):
        return [from_the_future(item) for item in value]
    if isinstance(value, dict):
        later = {"count": 2**53 + 1, "share": 0.1, "words": ["größe", None, True], "empty": {}}
        return {**{key: from_the_future(item) for key, item in value.items()}, "later": later}
    return value


def newer_finding(finding):
    return {**from_the_future(finding), "kind": "lock-order" if finding["id"] == RARE else finding["kind"]}


@pytest.mark.parametrize(
    ("runs", "status"), [(["shard-1", "shard-2"], 1), (["run"], 2)], ids=["shards", "each-kind"]
)
def test_fields_and_kinds_of_a_newer_version_pass_through_merge(gilroy, project, runs, status):
    printed(gilroy("merge", "--out", "plain", *runs), status)
    for run in runs:
        summary = load(project / run / "summary.json")
        for scenario in summary["scenarios"]:
            scenario["findings"] = [newer_finding(finding) for finding in scenario["findings"]]
        (project / run / "summary.json").write_text(json.dumps(summary))
    printed(gilroy("merge", "--out", "newer", *runs), status)
    plain, newer = (findings_of(load(project / out / "summary.json")) for out in ("plain", "newer"))
    assert newer == {name: newer_finding(finding) for name, finding in plain.items()}
    assert "lock-order" in printed(gilroy("report", "newer"))


def test_history_lists_what_it_did(gilroy):
    assert printed(gilroy("history", *HISTORY)) == expected("history.txt")
    clean_commit = load(STORED / "history/night-1/summary.json")["commit"]
    assert printed(gilroy("history", *HISTORY, "--last-clean", RARE)).strip() == clean_commit


def test_a_new_run_finds_its_findings_in_the_history(gilroy):
    run = gilroy.run(*HISTORY, "scenarios/flaky.yaml", seed=5)
    statuses = {finding["id"]: finding["history"]["status"] for finding in run.findings}
    # Only the Python on which a finding went can see it come back.
    assert statuses == {FREQUENT: "known", RARE: "back" if sys.version_info[:2] == (3, 11) else "known"}


def test_history_goes_on_counting(gilroy, project):
    printed(gilroy("merge", "--out", "history/night-5", *HISTORY, "shard-1", "shard-2"), status=1)
    findings = findings_of(load(project / "history/night-5/summary.json"))
    assert [findings[name]["history"]["status"] for name in (FREQUENT, RARE, CARELESS)] == [
        "known",
        "back",
        "new",
    ]
    assert [run["hits"] for run in findings[RARE]["history"]["runs"]] == [0, 4, 0, 0, 4]


def test_history_is_pruned_as_it_was(gilroy, project):
    printed(gilroy("history", *HISTORY, "--prune", "--keep", 1))
    assert [path.name for path in project.glob("history/night-*")] == ["night-4"]
    assert contents(project / "history/pruned/findings" / RARE) == contents(
        STORED / "history/night-2/findings" / RARE
    )
    assert printed(gilroy("history", *HISTORY)) == expected("history-pruned.txt")


def test_an_interrupted_run_is_finished_with_each_trial_counted_once(gilroy, project):
    scenarios = [f"scenarios/{name}.yaml" for name in ("idle", "flaky", "stale")]
    printed(gilroy("run", *PYTHON, "--resume", "--out", "interrupted", *scenarios), status=1)
    before, after = (load(top / "interrupted/summary.json") for top in (STORED, project))
    assert (after["complete"], after["run_id"]) == (True, before["run_id"])
    assert after["scenarios"][0] == before["scenarios"][0]
    counts = [(part["trials"], part["steps"], part["clean_trials"]) for part in after["scenarios"]]
    assert counts == [(2, 4, 2), (16, 16, 7), (2, 4, 0)]
    findings = findings_of(after)
    assert {name: finding["hits"] for name, finding in findings.items()} == {
        FREQUENT: 5,
        RARE: 4,
        REPLAYABLE["stale-mismatch"]: 2,
    }
    for name, finding in findings_of(before).items():
        assert findings[name] == {**finding, "hits": findings[name]["hits"]}


def test_an_unfinished_bisection_is_finished(gilroy, project, monkeypatch):
    # The search was made with the default interpreter, and refuses another --python.
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")

    def git(*words, **options):
        return subprocess.check_output(["git", *words], cwd=project, text=True, **options).strip()

    git("init", "-q", env={**os.environ, "GIT_DEFAULT_HASH": "sha1"})
    git("fast-import", "--quiet", input=(project / "commits.txt").read_text())
    search = ("--good", "main~7", "--bad", "main", "--confidence", "99.9", "scenarios/regression.yaml")
    printed(gilroy("bisect", "--resume", "--out", "bisection", *search))
    before, after = (load(top / "bisection/summary.json")["bisect"] for top in (STORED, project))
    assert (after["outcome"], after["first_bad"]) == ("found", git("rev-parse", "main~2"))
    assert (after["batches"][0], after["finding"]) == (before["batches"][0], before["finding"])


@pytest.mark.usefixtures("with_bugs")
@pytest.mark.parametrize("finding", REPLAYABLE.values(), ids=REPLAYABLE)
def test_a_stored_finding_recurs_under_its_id(gilroy, finding):
    run = gilroy.results_of("replay", *PYTHON, "--trials", 1, f"run/findings/{finding}")
    assert (run.status, run.summary["replay"]["recurred"]) == (1, True), run.text
    # A replay keeps the stored id whatever it sees, and would list another one as an alias.
    stored = load(STORED / "run/findings" / finding / "finding.json")["finding"]
    (seen,) = run.findings
    assert (seen["id"], seen["kind"]) == (finding, stored["kind"])
    assert set(seen["aliases"]) <= set(stored["aliases"])


@pytest.mark.usefixtures("with_bugs")
def test_the_scenario_of_a_failed_allocation_finds_it_again(gilroy):
    """A replay names the call site by offsets, which hold only for the build that it was found in."""
    run = gilroy.run(f"run/findings/{CARELESS}/scenario.yaml")
    assert CARELESS in findings_of(run.summary), run.text


def test_a_shrunk_scenario_still_fails(gilroy):
    finding = REPLAYABLE["stale-mismatch"]
    assert gilroy.run(f"run/findings/{finding}/shrunk.yaml").only("mismatch")["id"] == finding


@pytest.mark.parametrize("shade", ["0", "40"], ids=["default", "bright"])
def test_each_variant_of_the_goldens_passes(gilroy, monkeypatch, shade):
    monkeypatch.setenv("SHADE", shade)
    gilroy.run("scenarios/picture.yaml").assert_clean()


def test_updating_unchanged_goldens_changes_no_file(gilroy, project):
    printed(gilroy("golden", "update", *PYTHON, "scenarios/picture.yaml"))
    assert contents(project / "golden") == contents(STORED / "golden")


def test_a_stored_mismatch_is_seen_alike_and_can_be_approved(gilroy):
    stored = load(STORED / "run/findings" / WRONG_PICTURE / "finding.json")["finding"]
    seen = gilroy.run("scenarios/dark.yaml").only("mismatch")
    for key in ("id", "aliases", "title", "mismatch"):
        assert seen[key] == stored[key]
    printed(gilroy("golden", "approve", "--golden", "golden", f"run/findings/{WRONG_PICTURE}"))
    gilroy.run("scenarios/dark.yaml", "scenarios/picture.yaml").assert_clean()


@pytest.mark.parametrize("name", ["known.txt", "known-utf16.txt"])
def test_the_known_file_is_honoured(gilroy, name):
    run = gilroy.run("--known", name, "scenarios/flaky.yaml", seed=7)
    assert run.status == 0, run.text
    assert {finding["id"]: finding["known"] for finding in run.findings} == {
        RARE: "Reported upstream.",
        FREQUENT: "Only with the größe option.",
    }
    assert run.summary["notes"] == [
        f"{name}:6: known finding 0badc0de matched nothing in this run (Fixed long ago.)."
    ]
