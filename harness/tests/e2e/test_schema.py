"""Whatever gilroy writes is in the published schema, and whatever is in the schema is in the docs."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

ROOT = Path(__file__).resolve().parents[3]
RELEASED = ROOT / "harness/tests/released"
SCENARIOS = RELEASED / "format-1/scenarios"


def load(path):
    return json.loads(path.read_text(encoding="utf-8"))


SCHEMA = load(ROOT / "docs/summary.schema.json")


def parts_of(schema):
    """The schema and every schema within it."""
    yield schema
    for key in ("properties", "$defs"):
        for inner in schema.get(key, {}).values():
            yield from parts_of(inner)
    for inner in [*schema.get("anyOf", []), schema.get("items"), schema.get("additionalProperties")]:
        if inner:
            yield from parts_of(inner)


def closed(schema):
    """A copy that refuses every field and word that the schema does not name."""
    copy = json.loads(json.dumps(schema))
    for part in parts_of(copy):
        if "properties" in part:
            part["additionalProperties"] = False
        if "examples" in part:
            part["enum"] = part["examples"]
    return copy


CLOSED = closed(SCHEMA)


def faults(document, schema=CLOSED, definition=None):
    if definition:
        schema = {"$defs": schema["$defs"], "$ref": f"#/$defs/{definition}"}
    errors = Draft202012Validator(schema).iter_errors(document)
    return [f"{error.json_path}: {error.message}" for error in errors]


def faults_in(run):
    found = faults(load(run / "summary.json"))
    for path in run.glob("findings/*/finding.json"):
        found += faults(load(path), definition="finding_file")
    return found


@pytest.fixture(autouse=True)
def _planted_bugs(compile_native, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(compile_native("bugs.c")))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


def scenarios(names):
    return [SCENARIOS / f"{name}.yaml" for name in names.split()]


def test_the_schema_is_valid():
    assert faults(SCHEMA, Draft202012Validator.META_SCHEMA) == []


def test_every_field_is_in_the_docs():
    spans = re.findall(r"`([^`\n]+)`", (ROOT / "docs/results.md").read_text(encoding="utf-8"))
    named = {*spans, *(name for span in spans for name in re.findall(r'"([^"]+)"', span))}
    fields = {name for part in parts_of(SCHEMA) for name in part.get("properties", {})}
    assert len(fields) > 100
    assert fields - named == set()


def test_only_the_closed_copy_refuses_what_a_later_version_adds():
    summary = load(RELEASED / "format-1/run/summary.json")
    finding = summary["scenarios"][0]["findings"][0]
    summary["later"] = finding["stack"][0]["later"] = 1
    finding["kind"] = "later"
    assert faults(summary, SCHEMA) == []
    assert len(faults(summary)) == 3
    finding["hits"] = "2"
    assert len(faults(summary, SCHEMA)) == 1


@pytest.mark.parametrize(
    "run",
    sorted(path.parent for path in RELEASED.rglob("summary.json")),
    ids=lambda run: str(run.relative_to(RELEASED)),
)
def test_stored_runs(run):
    assert faults_in(run) == []


def test_findings_of_the_stored_evidence():
    findings = [finding for path in RELEASED.glob("evidence/*.json") for finding in load(path)["findings"]]
    assert len(findings) > 90
    assert [fault for finding in findings for fault in faults(finding, definition="finding")] == []


def test_a_run_with_each_kind_and_verdict(gilroy):
    names = "unlocked segfault race inversion stuck careless dark stale leaky flaky unmet skipped no-golden"
    known = RELEASED / "format-1/known.txt"
    run = gilroy.run("--known", known, "--history", "history.sqlite", *scenarios(names))
    assert {finding["kind"] for finding in run.findings} >= {
        *("gil-violation", "crash", "deadlock", "hang", "oom", "mismatch", "leak", "exception")
    }
    assert {part["verdict"] for part in run.summary["scenarios"]} == {"pass", "fail", "broken", "skipped"}
    assert faults_in(run.folder) == []


def test_a_run_of_the_built_in_plan(gilroy):
    run = gilroy.run("--only", "calm,oom-malloc", "--trials", 4, SCENARIOS / "careless.py")
    assert run.scenario["parts"]
    assert faults_in(run.folder) == []


def test_a_run_of_pytest(gilroy):
    gilroy.write("test_suite.py", "def test_sum():\n    assert 1 + 1 == 3\n")
    run = gilroy.run("--", "-m", "pytest")
    assert run.only("exception")["test"]
    assert faults_in(run.folder) == []


def test_a_run_in_which_a_finding_goes(gilroy, monkeypatch):
    for broken in ("parse look_up", "none"):
        monkeypatch.setenv("BROKEN", broken)
        run = gilroy.run("--history", "history.sqlite", "--trials", 40, *scenarios("flaky"))
    assert run.scenario["history"]["gone"]
    assert faults_in(run.folder) == []


def test_a_replay(gilroy):
    run = gilroy.run(*scenarios("stale"))
    replay = gilroy.results_of("replay", "--shrink", run.folder / run.only("mismatch")["folder"])
    assert replay.summary["replay"]["matters"]
    assert faults_in(replay.folder) == []


def test_shards_and_their_merge(gilroy):
    shards = [gilroy.run("--shard", f"{k}/2", *scenarios("flaky careless skipped")).folder for k in (1, 2)]
    merged = gilroy.results_of("merge", "--history", "history.sqlite", *shards)
    assert merged.summary["complete"] and merged.findings
    assert [faults_in(run) for run in (*shards, merged.folder)] == [[], [], []]


@pytest.mark.parametrize(("options", "outcome"), [((), "found"), (("--trials", 3), "undecided")])
def test_a_bisection(gilroy, monkeypatch, options, outcome):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    commits = (RELEASED / "format-1/commits.txt").read_bytes()
    subprocess.run(["git", "init", "-q"], cwd=gilroy.folder, check=True)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=gilroy.folder, input=commits, check=True)
    search = ("--good", "main~7", "--bad", "main", "--build", "true", "--python", sys.executable, "--seed", 1)
    run = gilroy.results_of("bisect", *search, *options, *scenarios("regression"))
    assert run.summary["bisect"]["outcome"] == outcome, run.text
    assert faults_in(run.folder) == []
