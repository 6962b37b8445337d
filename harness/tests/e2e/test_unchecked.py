"""What a scenario did not check stands beside its verdict, and --strict makes it count."""

from xml.etree import ElementTree

import pytest

LATE_OUTPUT = """
    def step(ctx):
        if ctx.iteration > 0:
            ctx.{}
"""
SLOW_CASES = """
    import time
    PARAMS = [{"n": n} for n in range(20)]
    def step(ctx):
        time.sleep(0.1)
        print(file=open("steps", "a"))
        ctx.output("n", ctx.params["n"])
"""


def subjects(run):
    return [entry["what"] for entry in run.scenario["unchecked"]]


@pytest.mark.parametrize(
    "call", ["output('<x>', float(ctx.iteration))", "attrs('<x>', {'n': ctx.iteration})"]
)
def test_output_without_a_reference_is_shown_wherever_the_verdict_is(gilroy, call):
    run = gilroy.scenario(LATE_OUTPUT.format(call))
    run.assert_clean()
    assert subjects(run) == ["outputs"] and run.left_unchecked('"<x>"')
    why = run.scenario["unchecked"][0]["why"]
    assert why in " ".join(run.text.split()) and "clean" not in run.text
    assert why in "".join(ElementTree.parse(run.folder / "junit.xml").getroot().itertext())
    assert "unchecked" in gilroy("report", "--markdown", run.folder).stdout


def test_output_with_its_own_expectation_needs_no_reference(gilroy):
    run = gilroy.scenario(LATE_OUTPUT.format("output('x', 1, expect=1)"), "--strict")
    run.assert_clean()
    assert subjects(run) == []


def test_output_that_fresh_processes_disagree_on(gilroy):
    run = gilroy.scenario("import os\ndef step(ctx): ctx.output('x', os.urandom(8))", "--strict")
    assert (run.status, run.scenario["verdict"]) == (125, "broken")
    assert run.left_unchecked("not repeatable")


def test_finding_outranks_strictness(gilroy):
    run = gilroy.scenario(LATE_OUTPUT.format("output('x', 1 / (ctx.iteration - 2))"), "--strict")
    assert (run.status, subjects(run)) == (1, ["outputs"])


@pytest.mark.parametrize(("options", "status"), [([], 0), (["--strict"], 125)])
def test_merge_keeps_each_entry_once(gilroy, options, status):
    workload = LATE_OUTPUT.format("output('x', 1)")
    shards = [gilroy.scenario(workload, "--shard", shard, trials=4).folder for shard in ("1/2", "2/2")]
    merged = gilroy.results_of("merge", *options, *shards)
    assert (merged.status, subjects(merged)) == (status, ["outputs"])


def test_budget_is_kept_and_what_did_not_fit_is_listed(gilroy):
    run = gilroy.run("--duration", "3s", gilroy.write("work.py", SLOW_CASES))
    assert run.left_unchecked("did not fit in the budget") and run.left_unchecked("oom-python")
    # No more steps than eight threads could sleep through. Every part would take several thousand.
    assert len((gilroy.folder / "steps").read_text()) <= 8 * 31


def test_sweep_that_is_cut_short_says_so_on_the_verdicts_line(gilroy):
    workload = "import json\ndef step(ctx): json.loads(json.dumps({'a': [1.5, 'text' * 9]}))"
    run = gilroy.scenario(workload, trials=2, oom={"allocator": "python"})
    sites = sum(sweep["sites"] for sweep in run.scenario["sweeps"])
    assert f"2 of {sites} allocation sites" in run.text.splitlines()[0]
    assert set(subjects(run)) == {"allocation sites"}
