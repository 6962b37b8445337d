"""The measures of `tolerance`, and how near a pass came to its limit."""

import json
import math
import sys

import limits
import pytest
from stored_runs import scenario, store
from test_schema import faults_in

# TURN rotates the embedding of the second case, uses up the best logit's lead, and brightens the image.
MODEL = """
    import math, os, struct
    PARAMS = [{"turns": 0}, {"turns": 1}]
    def array(values, *shape):
        return memoryview(struct.pack(f"{len(values)}d", *values)).cast("d", shape)
    def step(ctx):
        turn = float(os.environ.get("TURN", 0)) * ctx.params["turns"]
        ctx.output("embedding", array([math.cos(turn), math.sin(turn)], 1, 2))
        ctx.output("logits", array([0, 1 - turn, 0.9], 3))
        ctx.output("image", array([i / 64 + turn / 20 for i in range(64)], 8, 8))
        ctx.output("label", "cat")
"""
SCENARIO = """
    workload: model.py
    golden: golden
    trials: 1
    steps: 2
    tolerance:
      atol: 1e-12
      embedding: {cosine: 99.9%}
      logits: {top_k: 1}
      image: {psnr: 40 dB}
"""


@pytest.fixture
def model(gilroy, monkeypatch):
    """Records the goldens, and gives a function that runs the model turned by so much."""
    gilroy.write("model.py", MODEL)
    gilroy.write("model.yaml", SCENARIO)
    recorded = gilroy("golden", "update", "--python", sys.executable, "model.yaml")
    assert recorded.returncode == 0, recorded.stderr

    def run(turn, *arguments):
        monkeypatch.setenv("TURN", str(turn))
        return gilroy.run(*arguments, "model.yaml")

    return run


def margin(output, used, **members):
    return {"output": output, "case": "", "reference": "golden", "measure": "values", "used": used, **members}


def test_a_pass_says_how_near_each_output_came(gilroy, model):
    run = model(0.03)
    run.assert_clean()
    assert [(one["output"], one["measure"], one["used"]) for one in run.scenario["margins"]] == [
        ("embedding", "cosine", pytest.approx((1 - math.cos(0.03)) / 0.001)),
        ("logits", "top_k", pytest.approx(0.3)),
        ("image", "psnr", pytest.approx(0.15)),
        ("label", "values", 0),
    ]
    line = '"embedding" used 45% of its limit against its golden at turns=1: cosine 0.99955, where the least'
    assert line in run.text
    assert "PSNR 56.5 dB, where the least is 40 dB" in run.text
    assert "| model | drift |" in gilroy("report", "--markdown", run.folder).stdout
    assert faults_in(run.folder) == []
    assert "none in any output" in model(0).text


def test_a_replay_judges_by_the_stored_measures(gilroy, model, monkeypatch):
    run = model(0.05)
    found = run.only("mismatch")
    assert found["mismatch"]["summary"] == "cosine 0.99875, where the least is 0.999"
    assert [one["output"] for one in run.scenario["margins"] if one.get("exceeded")] == ["embedding"]
    folder = run.folder / found["folder"]
    assert gilroy("replay", folder).returncode == 1
    monkeypatch.setenv("TURN", "0.03")
    assert gilroy("replay", folder).returncode == 0


def test_of_several_variants_the_one_with_most_room_counts(gilroy, model, monkeypatch):
    monkeypatch.setenv("TURN", "0.03")
    gilroy("golden", "update", "--python", sys.executable, "--variant", "turned", "model.yaml")
    assert {one["used"] for one in model(0.03).scenario["margins"]} == {0}


def test_each_reference_has_its_margin_and_an_unrepeatable_output_has_none(gilroy):
    workload = """
        import os
        def step(ctx):
            ctx.output("noise", os.urandom(16))
            ctx.output("near", 1.25, expect=1.0)
            ctx.output("same", 1.0, expect=1.0)
    """
    run = gilroy.scenario(workload, tolerance={"near": {"atol": 0.5, "rtol": 0}})
    assert [(one["output"], one["reference"], one["used"]) for one in run.scenario["margins"]] == [
        ("near", "expect", 0.5),
        ("near", "fresh", 0),
        ("same", "fresh", 0),
        ("same", "expect", 0),
    ]


def test_history_keeps_the_drift_of_each_night_until_it_is_pruned(gilroy, model):
    def used(turn):
        run = model(turn, "--history", "history.sqlite")
        assert faults_in(run.folder) == []
        image = next(one for one in run.scenario["margins"] if one["output"] == "image")
        assert all(night["started"] and night["measure"] == "psnr" for night in image["runs"])
        return [round(night["used"], 2) for night in image["runs"]]

    assert [used(turn) for turn in (0, 0.01, 0.03)][-1] == [0, 0.05, 0.15]
    assert gilroy("history", "--history", "history.sqlite", "--prune", "--keep", 1).returncode == 0
    assert used(0.02) == [0.15, 0.1]


def test_mismatch_says_what_has_changed_since_its_golden(gilroy, model, monkeypatch):
    def changes():
        details = model(0.05).only("mismatch")["details"]
        return [detail["text"] for detail in details if detail["label"] == "since golden"]

    assert changes() == ["no change in Python, the packages or the machine"]
    manifest = gilroy.folder / "golden/turns=1/default/golden.json"
    golden = json.loads(manifest.read_text())
    golden["provenance"] |= {"python": "3.7.0", "cpu": "Z80"}
    golden["provenance"]["packages"] |= {"numpy": "0.9", "leftpad": "1"}
    del golden["provenance"]["packages"]["pytest"]
    manifest.write_text(json.dumps(golden))
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    python, cpu, threads, numpy, went, came = changes()
    assert python.startswith("Python was 3.7.0, and is now 3.") and cpu.startswith("the CPU was Z80")
    assert threads.endswith("OMP_NUM_THREADS=7") and numpy.startswith("numpy was 0.9, and is now")
    assert (went, came) == ("no longer installed: leftpad", "newly installed: pytest")


def test_a_merge_keeps_the_nearest(gilroy, tmp_path):
    margins = [[margin("a", 0.5), margin("b", 0.1)], [margin("b", 0.7, case="big"), margin("a", 0.2)]]
    shards = [
        store(tmp_path / f"shard-{k}", scenario("s", margins=own), shard={"index": k, "count": 2})
        for k, own in enumerate(margins, 1)
    ]
    merged = gilroy.results_of("merge", *shards)
    assert merged.scenario["margins"] == [margin("b", 0.7, case="big"), margin("a", 0.5)]


@pytest.mark.parametrize("options", [[], ["--markdown"]])
def test_text_shows_the_nearest_few_and_counts_the_rest(gilroy, tmp_path, options):
    margins = [margin(f"out{i}", 0.999) for i in range(limits.MAX_SHOWN_MARGINS + 2)]
    text = gilroy("report", *options, store(tmp_path / "run", scenario("s", margins=margins))).stdout
    assert text.count("used 99% of its limit") == limits.MAX_SHOWN_MARGINS
    assert "and 2 more in the report" in text
