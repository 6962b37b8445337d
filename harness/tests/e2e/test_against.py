"""gilroy run --against: one workload in two environments."""

import json
import subprocess
import sys
import textwrap

import limits
import pytest
from test_schema import faults_in

WORKLOAD = """
    import calc
    PARAMS = [{"n": 1}, {"n": 2}]
    def step(ctx):
        ctx.output("result", calc.run(ctx.params["n"]))
"""
RIGHT = "def run(n): return {'half': n / 2, 'name': 'half'}"


@pytest.fixture
def environment(gilroy):
    """Makes one whose only package is `calc`."""

    def make(name, version, source):
        folder = gilroy.folder / name
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        packages = next(folder.glob("lib/python*/site-packages"))
        (packages / "calc.py").write_text(textwrap.dedent(source))
        (packages / f"calc-{version}.dist-info").mkdir()
        return folder

    return make


@pytest.fixture
def compare(gilroy, environment):
    def run(old, new, *arguments, workload=WORKLOAD, **keys):
        before, after = (
            environment("old", "1.0", old),
            environment("new", "1.0" if old == new else "2.0", new),
        )
        result = gilroy.scenario(workload, "--against", before, *arguments, python=after, **keys)
        assert faults_in(result.folder) == []
        result.against = result.scenario.get("against")
        return result

    return run


def test_two_copies_show_no_change(gilroy, compare):
    run = compare(RIGHT, RIGHT, "--strict")
    run.assert_clean()
    assert (run.against["changes"], run.against["findings"], run.against["bisect"]) == ([], [], [])
    assert run.against["outputs"] == 6
    for side in ("before", "after"):
        for spread in run.against[side].values():
            assert 0 < spread["low"] <= spread["median"] <= spread["high"] and spread["processes"] >= 4
    for words in ("the same Python and packages", "none in either", "step time", "peak memory"):
        assert words in run.text and words in gilroy("report", "--markdown", run.folder).stdout


def test_changed_output_is_new_and_replays_and_gives_a_bisection(gilroy, compare):
    run = compare(RIGHT, RIGHT.replace("n / 2", "n / 2 + (n == 2)"))
    found = run.only("mismatch")
    assert found["title"] == 'output "result.half" differs from the old environment\'s at n=2'
    assert (run.status, found["against"]["status"]) == (1, "new")
    assert run.against["changes"] == [{"name": "calc", "before": "1.0", "after": "2.0", "package": True}]
    assert "gilroy bisect --package calc --good 1.0 --bad 2.0" in run.text
    folder = run.folder / found["folder"]
    assert gilroy("replay", folder).returncode == 1
    assert gilroy("replay", "--python", gilroy.folder / "old", folder).returncode == 0


def test_change_within_the_tolerance_is_drift(compare):
    run = compare(RIGHT, RIGHT.replace("n / 2", "n / 2 + 0.05"), tolerance={"atol": 0.1, "rtol": 0})
    run.assert_clean()
    assert '"result.half" used 50% of its limit against the old environment' in run.text


def test_output_that_the_new_one_lacks_is_a_change(compare):
    workload = "import calc\ndef step(ctx):\n    for name in calc.NAMES:\n        ctx.output(name, 1)\n"
    run = compare("NAMES = 'ab'", "NAMES = 'a'", workload=workload)
    assert '"b" was there in the old environment' in run.only("mismatch")["title"]


def test_output_that_is_not_repeatable_is_no_change(compare):
    noisy = "import random\ndef run(n): return random.random()"
    run = compare(noisy, noisy + " + 1")
    run.assert_clean()
    assert run.left_unchecked("not repeatable")


FAULTS = """
    import calc
    PARAMS = [{"n": n} for n in range(4)]
    def step(ctx):
        ctx.output("n", ctx.params["n"])
        if ctx.params["n"] == 1 and calc.OLD: raise OSError("gone")
        if ctx.params["n"] == 2: raise ValueError("both")
        if ctx.params["n"] == 3 and not calc.OLD and calc.WORSE: raise TypeError("new")
"""


@pytest.mark.parametrize("worse", [False, True])
def test_findings_are_new_or_gone_or_in_both_and_only_new_ones_fail(compare, worse):
    run = compare("OLD = True", f"OLD, WORSE = False, {worse}", workload=FAULTS, steps=4)
    statuses = {
        f["title"].split()[-1]: f["against"]["status"] for f in run.findings + run.against["findings"]
    }
    assert statuses == {word: word for word in ["gone", "both"] + ["new"] * worse}
    assert run.status == worse
    assert run.against["bisect"][0]["good"] == ("1.0" if worse else "2.0")


def test_crash_that_both_have_in_every_trial_is_no_pass(compare):
    crash = "import os\ndef run(n): os.abort()"
    run = compare(crash, crash)
    assert (run.status, "Nothing was compared" in run.text) == (125, True)


def test_old_environment_that_cannot_run_it_is_no_pass(compare):
    run = compare("raise ImportError('too old')", RIGHT)
    assert (run.status, "In the old environment" in run.text) == (125, True)


def test_program_is_compared_by_its_findings(gilroy, environment):
    old, new = environment("old", "1.0", "x = 1"), environment("new", "2.0", "")
    run = gilroy.run("--against", old, "--", gilroy.write("main.py", "from calc import x\n"), python=new)
    assert run.only("exception")["against"]["status"] == "new"


def test_findings_that_are_replayed_in_the_other(compare):
    count = limits.MAX_AGAINST_REPLAYS + 1
    raisers = "".join(f"def f{n}(): raise KeyError\n" for n in range(count))
    workload = "import calc\ndef step(ctx):\n    getattr(calc, f'f{ctx.iteration}', int)()\n"
    run = compare("", raisers, workload=workload, steps=count)
    assert sorted(found["against"]["status"] for found in run.findings) == ["new"] * (count - 1) + [
        "undecided"
    ]
    assert run.left_unchecked("were not replayed in the other")


def test_steps_too_slow_to_time(compare):
    """Only a timed trial has no guard and no limit on its steps, so it alone comes to the third."""
    workload = f"""
        import time
        PARAMS = [{{"n": n}} for n in range(2)]
        def step(ctx):
            ctx.iteration == 2 and time.sleep({limits.MAX_TIMED_SECONDS})
    """
    run = compare("", "", workload=workload, steps=2, timeout="60s")
    assert run.left_unchecked("so they were not timed") and "before" not in run.against


def test_packages_that_are_offered_for_bisection(gilroy, environment):
    folders = [environment(name, version, f"x = {version}") for name, version in [("old", "1"), ("new", "2")]]
    for version, folder in enumerate(folders):
        for number in range(limits.MAX_SUSPECTS + 1):
            (next(folder.glob("lib/*/site-packages")) / f"other{number}-{version}.dist-info").mkdir()
        (next(folder.glob("lib/*/site-packages")) / "other2.py").touch()
    workload = "def step(ctx):\n    ctx.output('x', __import__('calc').x)\n"
    run = gilroy.scenario(workload, "--against", folders[0], python=folders[1])
    assert len(run.scenario["against"]["bisect"]) == limits.MAX_SUSPECTS
    run = gilroy.scenario("import other2\n" + workload, "--against", folders[0], python=folders[1])
    assert [
        run.scenario["against"][key][0][name] for key, name in [("changes", "name"), ("bisect", "package")]
    ] == ["other2"] * 2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--against", "nowhere"], "no Python at nowhere"),
        (["--against", sys.executable, "--shard", "1/2"], "--shard"),
    ],
)
def test_bad_usage_is_refused(gilroy, options, words):
    refused = gilroy("run", "--seed", 1, *options, gilroy.write("work.py", "def step(ctx): pass\n"))
    assert (refused.returncode, words in refused.stderr) == (2, True)


@pytest.mark.parametrize(("second", "warns"), [("2", True), ("1", False)])
def test_option_given_two_values_gets_a_warning_and_the_last(gilroy, second, warns):
    run = gilroy.scenario("def step(ctx): pass\n", "--seed", second)
    assert ('--seed takes one value, so "2" replaces "1"' in run.text) == warns
    assert json.loads((run.folder / "summary.json").read_text())["seed"] == int(second)
