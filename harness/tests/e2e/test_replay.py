"""A finding's folder runs again anywhere, exactly where it can, and shrinks."""

import shutil

import pytest

RACE = """
    import bugs
    from neighbour import work
    PARAMS = [{"n": 1}, {"n": 2}]
    def step(ctx):
        bugs.calls_back_through_global(work)
"""


@pytest.fixture
def race(gilroy, compile_native):
    def find(**keys):
        gilroy.write("neighbour.py", "def work():\n    return sum(map(abs, [1, 2]))\n")
        run = gilroy.scenario(
            RACE, path=[str(compile_native("bugs.c"))], **{"trials": 6, "steps": 40, **keys}
        )
        return run.folder / run.only("crash")["folder"]

    return find


@pytest.mark.parametrize("host", ["native", "callback", "python"])
def test_serialised_finding_replays_exactly_from_elsewhere(gilroy, race, host):
    moved = gilroy.folder / "far away" / "finding"
    shutil.move(race(schedule="serial", host=host, threads={"inference": 3, "churn": 1}), moved)
    for name in ["work.py", "neighbour.py", "case.yaml"]:
        (gilroy.folder / name).unlink()
    for _ in range(5):
        replay = gilroy.results_of("replay", moved, cwd="/")
        assert (replay.status, replay.summary["replay"]["exact"]) == (1, True), replay.text


def test_unserialised_finding_gets_a_rate_and_no_claim(gilroy, race):
    outcome = gilroy.results_of("replay", race(schedule="delays", threads={"inference": 4})).summary["replay"]
    assert (outcome["recurred"], outcome["exact"], outcome["tries"]) == (True, False, 20)


def test_injected_failure_replays_exactly(gilroy, planted):
    run = planted("checks_malloc", "trusts_malloc", trials=None, oom={"mode": "sweep"})
    outcome = gilroy.results_of("replay", run.folder / run.only("oom")["folder"]).summary["replay"]
    assert (outcome["exact"], outcome["tries"], outcome["differences"]) == (True, 1, [])


def test_fixed_bug_does_not_recur_and_the_change_is_named(gilroy):
    run = gilroy.scenario("import os\ndef step(ctx):\n    os.environ['FIXED']\n")
    folder = run.folder / run.only("exception")["folder"]
    document = folder / "finding.json"
    document.write_text(document.read_text().replace('"libc": "glibc ', '"libc": "glibc 1-'))
    replay = gilroy.results_of("replay", folder, "--trials", 2, env={"FIXED": "1", "PATH": "/usr/bin:/bin"})
    assert (replay.status, replay.summary["replay"]["recurred"]) == (0, False)
    assert "the C library was glibc 1-" in replay.text


def test_shrinking_keeps_only_what_matters(gilroy, race):
    folder = race(schedule="serial", host="python", threads={"inference": 6, "churn": 2}, steps=200)
    replay = gilroy.results_of("replay", folder, "--shrink")
    for sentence in ["needs 2 inference threads: 0 of 20 with 1", "does not need churn", "needs only 1 case"]:
        assert sentence in replay.text
    shrunk = (folder / "shrunk.yaml").read_text()
    assert "inference: 2" in shrunk
    assert "churn:" not in shrunk
    assert gilroy.run(folder / "shrunk.yaml").only("crash")["hits"] > 0


def test_findings_scenario_is_a_regression_test(gilroy, planted):
    run = planted("trusts_malloc", trials=None, oom={"mode": "sweep"})
    finding = run.only("oom")
    again = gilroy.run(run.folder / finding["folder"] / "scenario.yaml", seed=99)
    assert (again.status, again.only("oom")["id"]) == (1, finding["id"])


@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
@pytest.mark.parametrize(
    ("function", "keys"),
    [
        ("frees_memory", {}),
        ("writes_to_null", {}),
        ("trusts_malloc", {"trials": None, "oom": {"mode": "sweep"}}),
        ("waits_for_ever", {}),
    ],
)
def test_gdb_stops_at_the_bad_act(gilroy, planted, function, keys):
    run = planted(function, **keys)
    session = gilroy("replay", run.folder / run.findings[0]["folder"], "--gdb")
    assert f" {function} (" in session.stdout, session.stdout + session.stderr


def test_newer_finding_is_refused_untouched(gilroy):
    document = gilroy.write("finding/finding.json", '{"format": 2}')
    result = gilroy("replay", "finding")
    assert (result.returncode, document.read_text()) == (2, '{"format": 2}')
    assert "newer" in result.stderr


def test_data_beside_the_workload_travels_but_hidden_files_do_not(gilroy):
    workload = """
        from pathlib import Path
        TOP = Path(__file__).parent.parent
        def step(ctx):
            (TOP / "data" / ".token").exists() and (TOP / "data" / ".token").read_text()
            raise KeyError((TOP / "data" / "input.txt").read_text())
    """
    gilroy.write("project/data/input.txt", "edges")
    gilroy.write("project/data/.token", "secret")
    run = gilroy.run("--copy-data", "--trials", 1, gilroy.write("project/stress/work.py", workload))
    folder = run.folder / run.only("exception")["folder"]
    shutil.rmtree(gilroy.folder / "project")
    assert gilroy.results_of("replay", folder).only("exception")["title"] == "KeyError: 'edges'"
    assert [path.name for path in (folder / "data").iterdir()] == ["input.txt"]
