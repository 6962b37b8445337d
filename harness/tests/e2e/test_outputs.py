"""Outputs are held against goldens, the workload's own values and fresh processes."""

import pytest

STALE = """
    PARAMS = [{"height": 8, "width": 8}, {"height": 4, "width": 4}, {"height": 12, "width": 16}]
    CACHE = {}
    def step(ctx):
        height = ctx.params["height"]
        scale = CACHE.setdefault("scale", height / 4) if height > 4 else 1.0
        ctx.output("size", 4 * scale)
        ctx.attrs("upsample", {"height_scale": scale, "mode": "nearest"})
"""

PICTURE = """
    import os
    import numpy as np
    def step(ctx):
        image = np.linspace(0, 1, 32 * 32 * 3, dtype="f4").reshape(32, 32, 3)
        if os.environ.get("SPOIL"):
            image[:8, :8] = 1
        if not os.environ.get("SILENT"):
            ctx.output("image", image)
        ctx.output("total", 3)
"""


def test_stale_cache_gives_the_shortest_order_and_the_attribute(gilroy):
    run = gilroy.scenario(STALE, trials=2)
    mismatch = run.only("mismatch")["mismatch"]
    assert mismatch["order"] == ["8\u00d78", "12\u00d716"]
    assert mismatch["attributes"] == [
        {"operator": "upsample", "name": "height_scale", "type": "float", "expected": "3.0", "actual": "2.0"}
    ]
    assert "8\u00d78, then 12\u00d716" in run.text


def test_order_of_three_cases_is_cut_down_to_them(gilroy):
    workload = """
        PARAMS = [{"n": n} for n in range(5)]
        SEEN = set()
        def step(ctx):
            SEEN.add(ctx.params["n"])
            ctx.output("ok", not {0, 2, 4} <= SEEN)
    """
    assert gilroy.scenario(workload, steps=5).only("mismatch")["mismatch"]["order"] == ["n=0", "n=2", "n=4"]


def test_fresh_processes_have_their_own_disk_caches(gilroy):
    workload = """
        import pathlib, tempfile
        PARAMS = [{"n": 1}, {"n": 2}]
        def step(ctx):
            cache = pathlib.Path(tempfile.gettempdir(), "compiled")
            if not cache.exists():
                cache.write_text(str(ctx.params["n"]))
            ctx.output("n", cache.read_text())
    """
    assert gilroy.scenario(workload).only("mismatch")["mismatch"]["order"] == ["n=1", "n=2"]


def test_race_says_that_one_thread_is_right(gilroy):
    run = gilroy.scenario("def step(ctx):\n    ctx.output('who', ctx.thread)\n", threads={"inference": 3})
    run.only("mismatch")
    assert "One thread is right and 3 threads are wrong" in run.text


@pytest.mark.parametrize("value", ["random.random()", "ctx.seed", "os.urandom(9)"])
def test_unrepeatable_output_is_mentioned_once_and_not_compared(gilroy, value):
    run = gilroy.scenario(f"import os, random\ndef step(ctx):\n    ctx.output('noise', {value})\n", trials=3)
    run.assert_clean()
    assert run.text.count("not repeatable") == 1


@pytest.mark.parametrize(
    ("value", "same", "other"),
    [
        (
            "np.arange(12.0).reshape(3, 4).T[::-1]",
            "np.arange(12.0).reshape(3, 4).T[::-1].copy()",
            "np.zeros((4, 3))",
        ),
        ("np.float32(0.1)", "0.1", "0.2"),
        ("[[1.0, 2.0], [3.0, 4.0]]", "np.array([[1.0, 2.0], [3.0, 4.0 + 1e-14]])", "[[1.0, 2.0]]"),
        ("np.array(['a', None])", "['a', None]", "['b', None]"),
        (
            "np.array(['2020-01-01'], 'M8[D]')",
            "np.array(['2020-01-01'], 'M8[D]')",
            "np.array(['2020-01-02'], 'M8[D]')",
        ),
        ("np.empty((0, 3))", "np.empty((0, 3))", "np.empty((3, 0))"),
        ("10**30", "10**30", "10**30 + 1"),
        ("1 + 2j", "np.complex64(1 + 2j)", "1 - 2j"),
        (
            "OnlyDlpack(np.arange(6, dtype='f2')[::2])",
            "np.array([0, 2, 4], 'f2')",
            "np.array([0, 1, 2], 'f2')",
        ),
        ("OnlyArray()", "np.ones(2)", "np.zeros(2)"),
    ],
)
def test_each_kind_of_value_compares_with_expect(gilroy, value, same, other):
    workload = f"""
        import numpy as np
        class OnlyDlpack:
            def __init__(self, array):
                self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__
        class OnlyArray:
            def __array__(self):
                return np.ones(2)
        def step(ctx):
            ctx.output("right", {value}, expect={same})
            ctx.output("wrong", {value}, expect={other})
    """
    finding = gilroy.scenario(workload, steps=1).only("mismatch")
    leaf = "wrong[0]" if "None" in value or "M8" in value else "wrong"
    assert (finding["mismatch"]["output"], finding["mismatch"]["reference"]) == (leaf, "expect")


def test_value_that_is_no_output_raises_in_the_step(gilroy):
    finding = gilroy.scenario("def step(ctx):\n    ctx.output('x', object())\n").only("exception")
    assert finding["title"].startswith("TypeError: ctx.output takes")


def test_goldens_are_recorded_checked_and_approved(gilroy, monkeypatch):
    missing = gilroy.scenario(PICTURE, golden="golden")
    assert missing.status == 2
    assert "gilroy golden update" in missing.text
    assert not (gilroy.folder / "golden").exists()

    python = missing.scenario["environment"]["python"]
    assert gilroy("golden", "update", "--python", python, "case.yaml").returncode == 0
    assert len(list(gilroy.folder.glob("golden/*/*/image.png"))) == 1
    gilroy.run("case.yaml").assert_clean()

    monkeypatch.setenv("SPOIL", "1")
    run = gilroy.run("case.yaml")
    finding = run.only("mismatch")
    folder = run.folder / finding["folder"]
    assert {(folder / name).exists() for name in finding["mismatch"]["images"].values()} == {True}
    assert gilroy("golden", "approve", folder).returncode == 0
    gilroy.run("case.yaml").assert_clean()
    monkeypatch.delenv("SPOIL")
    gilroy.run("case.yaml").assert_clean()

    monkeypatch.setenv("SILENT", "1")
    assert "no longer gives it" in gilroy.run("case.yaml").only("mismatch")["title"]


def test_golden_is_not_recorded_from_a_step_that_raises(gilroy):
    gilroy.scenario("def step(ctx):\n    ctx.output('x', 1)\n    raise KeyError\n", golden="golden")
    result = gilroy("golden", "update", "case.yaml")
    assert (result.returncode, (gilroy.folder / "golden").exists()) == (125, False)
    assert "KeyError" in result.stderr


def test_outputs_with_references_of_their_own_are_findings_of_their_own(gilroy):
    run = gilroy.scenario("def step(ctx):\n    for name in 'ab':\n        ctx.output(name, 1, expect=2)\n")
    assert sorted(f["mismatch"]["output"] for f in run.findings) == ["a", "b"]


def test_each_finding_has_its_pictures_however_many_outputs_are_wrong(gilroy):
    workload = """
        def step(ctx):
            shade = min(ctx.iteration, 1) + ctx.params["n"]
            for i in range(70):
                ctx.output(f"o{i}", memoryview(bytes([shade] * 256)).cast("B", [16, 16]))
        """
    run = gilroy.scenario(workload, params=[{"n": 1}, {"n": 2}], steps=4)
    assert run.findings
    assert {len(finding["mismatch"]["images"]) for finding in run.findings} == {3}
