"""gilroy report: the terminal view, junit.xml and Markdown of a stored run."""

import base64
import json
import shutil
import textwrap
from xml.etree import ElementTree

import limits
import pytest
from stored_runs import every_kind, finding, frame, racing, scenario, store


@pytest.fixture
def run(tmp_path):
    return store(tmp_path / "run", *every_kind())


def test_report_prints_the_run_and_rewrites_both_files(gilroy, run):
    before = (run / "summary.json").read_bytes()
    result = gilroy("report", "run")
    assert result.returncode == 0
    assert "gilroy replay run/findings/aaaaaaaa\n" in result.stdout
    assert result.stdout.endswith(
        "4 failed, 1 broken, 2 passed, 1 skipped in 4.2 s, seed 7\nReport: run/report.html\n"
    )
    assert (run / "report.html").exists()
    assert (run / "junit.xml").exists()
    assert (run / "summary.json").read_bytes() == before


def test_commands_name_the_run_rather_than_a_link_that_will_move(gilroy, tmp_path):
    store(tmp_path / "results/night", *every_kind())
    (tmp_path / "results/latest").symlink_to("night")
    assert "gilroy replay results/night/findings/aaaaaaaa\n" in gilroy("report", "results/latest/").stdout


def test_junit_carries_the_diagnosis(gilroy, run):
    gilroy("report", "run")
    suite = ElementTree.parse(run / "junit.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["8", "4", "1", "1"]
    cases = {case.get("name"): case for case in suite.iter("testcase")}
    failure = cases["deleter"].find("failure")
    assert failure.attrib == {"type": "crash", "message": "dlpack_delete crashes"}
    for part in (
        "5 of 20 trials",
        "work.py:10 in step",
        "#1  libclosed.so+0x1234",
        "The main thread:",
        "invalid pointer",
    ):
        assert part in failure.text
    assert "upsample.height_scale (double) is 2.25, should be 1.5" in cases["cache"].find("failure").text
    assert cases["absent"].find("failure").get("message") == "expected hang in spin, which did not occur"
    assert cases["import"].find("error").get("message") == "ImportError: no torch"
    assert cases["gpu"].find("skipped").get("message") == "needs a GPU"
    assert [child.tag for child in cases["sweep"]] == ["system-out"]


def test_race_reads_the_same_in_every_format(gilroy, tmp_path):
    """Past MAX_SHOWN_PLACES variables and harms."""
    run = store(tmp_path / "run", racing(also=["one", "two", "three", "four", "five"]))
    facts = """\
        written by       dinvr    cdflib.so   inference thread 0, without the GIL
        written by       dstinv   cdflib.so   inference thread 1, without the GIL
        read by          dinvr    cdflib.so   inference thread 0, without the GIL
        written with     step, fbig, fsmall, xhi and 1 more
        python           work.py:14 in step
                         work.py:15 in step
        then             output "ppf" differs
        in other trials  one
                         two
                         three
                         four
                         and 1 more
    """
    facts = textwrap.dedent(facts)
    assert textwrap.indent(facts, "    ") in gilroy("report", "run").stdout
    junit = ElementTree.parse(run / "junit.xml").find(".//failure").text
    assert textwrap.indent(facts, "    ") in junit
    assert "Written by inference thread 1, without the GIL:\n    #0  dstinv" in junit
    markdown = gilroy("report", "--markdown", "run/findings/ffffffff").stdout
    assert facts in markdown
    assert "#### Read by inference thread 0, without the GIL\n\n```text\n#0  dinvr" in markdown


def test_junit_of_an_incomplete_run_is_not_green(gilroy, tmp_path):
    run = store(tmp_path / "run", scenario("first"), complete=False)
    gilroy("report", "run")
    assert ElementTree.parse(run / "junit.xml").getroot().get("errors") == "1"


def test_markup_and_invalid_bytes_stay_text_in_junit_and_on_the_terminal(gilroy, tmp_path):
    run = store(tmp_path / "run-\udcff", *every_kind('<a b="c">]]>&lt;\x01\x1b[2J\x9b\uffff'))
    shown = '<a b="c">]]>&lt;\\x01\\x1b[2J\\u009b\\uffff'
    for result in (gilroy("report", str(run)), gilroy("report", "--markdown", str(run))):
        assert shown in result.stdout
        assert result.stdout.replace("\n", "").isprintable()
    case = ElementTree.parse(run / "junit.xml").findall(".//testcase")[1]
    assert case.get("name") == case.find("failure").get("message") == shown
    assert "run-\\xff/findings" in case.find("failure").text


def test_markdown_of_a_finding_is_a_whole_bug_report(gilroy, run):
    (run / "findings/aaaaaaaa/shrunk.yaml").write_text("workload: workload/work.py\nsteps: 1\n")
    (run / "findings/aaaaaaaa/workload/data.bin").write_bytes(b"\0\1")
    (run / "findings/aaaaaaaa/golden").mkdir()
    text = gilroy("report", "--markdown", "run/findings/aaaaaaaa/").stdout
    assert text.startswith("## dlpack_delete crashes\n")
    for part in (
        "5 of 20 trials",
        "`gilroy run shrunk.yaml",
        "```yaml\nworkload: workload/work.py\nsteps: 1\n```",
        "```python\ndef step(ctx):",
        "**workload/data.bin** does not fit here",
        "It also needs **golden/**",
        "#0  dlpack_delete  (libtensor.so)",
        "free(): invalid pointer",
        "| Python | 3.11.2 |\n| machine | x86_64 |\n| numpy | 1.23.4 |",
    ):
        assert part in text
    assert "steps: 200" not in text


def test_markdown_folds_away_the_packages_that_it_does_not_mention(gilroy, tmp_path):
    others = [f"other{i}" for i in range(limits.MAX_MARKDOWN_VERSIONS - 1)]
    packages = dict.fromkeys(["tensor", "ten", *others], "1.0")
    crash = finding("aaaaaaaa", "crash", "it crashes", stack=[frame("f", "libtensor_cpu.so")])
    store(tmp_path / "run", scenario("one", crash, environment={"packages": packages}))
    text = gilroy("report", "--markdown", "run/findings/aaaaaaaa").stdout
    assert (
        "|---|---|\n| tensor | 1.0 |\n\n<details><summary>Other packages</summary>\n\nten 1.0, other0 1.0"
        in text
    )


def test_finding_copied_out_of_its_run_still_reports(gilroy, run, tmp_path):
    shutil.copytree(run / "findings/bbbbbbbb", tmp_path / "a/b/copy")
    assert "scenario locks: 5 trials" in gilroy("report", "--markdown", "a/b/copy").stdout
    assert "inference 0 waits for the GIL, held by inference 1" in gilroy("report", "a/b/copy").stdout


def test_markdown_of_a_run_is_a_table_and_then_reports(gilroy, run):
    lines = gilroy("report", "--markdown", "run").stdout.splitlines()
    assert lines[0] == "# gilroy: 4 failed, 1 broken, 2 passed, 1 skipped"
    assert lines[4] == "Findings since earlier runs: 1 back, 1 gone. gilroy history lists them."
    assert lines[8] == "| deleter | failed | 5 of 20 | crash aaaaaaaa (back): dlpack_delete crashes |"
    assert "| control | gone |  | hang eeeeeeee: an old hang |" in lines
    assert [line for line in lines if line.startswith("## ")] == [
        "## dlpack_delete crashes",
        "## two threads wait for each other",
        "## image is wrong",
    ]


def test_markdown_of_a_huge_run_fits_a_job_summary(gilroy, tmp_path):
    findings = [
        finding(f"{i:08x}", "crash", "big", output="x" * (limits.MAX_MARKDOWN_BYTES // 25)) for i in range(50)
    ]
    store(tmp_path / "run", scenario("many", *findings))
    text = gilroy("report", "--markdown", "run").stdout
    assert len(text) < 2**20
    assert "more did not fit" in text.splitlines()[-1]


def test_files_outside_the_run_are_never_included(gilroy, run, tmp_path):
    private = tmp_path / "private"
    private.write_bytes(b"\x89PNG\r\n\x1a\nprivate words")
    summary = json.loads((run / "summary.json").read_text())
    summary["scenarios"][3]["findings"][0]["mismatch"]["images"].update(
        expected="../../../private", actual=str(private)
    )
    (run / "summary.json").write_text(json.dumps(summary))
    for name in ("difference.png", "workload/work.py", "scenario.yaml"):
        (run / "findings/cccccccc" / name).unlink()
        (run / "findings/cccccccc" / name).symlink_to(private)
    assert gilroy("report", "run").returncode == 0
    assert base64.b64encode(private.read_bytes()) not in (run / "report.html").read_bytes()
    assert "private words" not in gilroy("report", "--markdown", "run").stdout


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("other.txt", "", "run: not a run's folder; it has no summary.json"),
        ("summary.json", '{"format": 1,\n "seed": }', "run/summary.json:2:"),
        ("summary.json", '{"format": 2}', "format 2 is newer"),
        ("finding.json", '{"format": 2}', "format 2 is newer"),
        ("finding.json", '{"format": 1}', 'holds no "finding"'),
    ],
)
def test_folder_that_cannot_be_read_is_refused_untouched(gilroy, tmp_path, name, text, message):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / name).write_text(text)
    result = gilroy("report", "run")
    assert result.returncode == 2
    assert message in result.stderr
    assert {path.name: path.read_text() for path in (tmp_path / "run").iterdir()} == {name: text}


def test_report_needs_one_folder(gilroy):
    assert gilroy("report").returncode == 2
    assert "absent: no such folder" in gilroy("report", "absent").stderr
