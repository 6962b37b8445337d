"""Results as libraries return them are compared leaf by leaf."""

import json
import shutil
import sys
import textwrap
from pathlib import Path

import limits
import pytest

RELEASED = Path(__file__).resolve().parents[1] / "released/format-1/nested"
PRELUDE = """\
import collections, dataclasses, datetime, enum, os, types, typing
import numpy as np
Box = collections.namedtuple("Box", "corner label")
Colour = enum.Enum("Colour", "RED BLUE")
@dataclasses.dataclass
class Detection:
    box: object
    extra: object = None
@dataclasses.dataclass
class Scored:
    score: float
    seed: dataclasses.InitVar[int]
    lock: typing.ClassVar[object] = object()
class Attrs(types.SimpleNamespace):
    __match_args__ = ("a",)
    __attrs_attrs__ = (types.SimpleNamespace(name="a"), types.SimpleNamespace(name="keyword"))
def spoiled(length):
    values = np.zeros(length)
    values[10:-10] = 999
    return values
"""
# What gives it, the same to within rounding, something else, and the leaf and the words for that.
FORMS = [
    ("[np.zeros(3), np.zeros(2000)]", None, "[np.zeros(3), spoiled(2000)]", "[1]", "1980 of 2000"),
    ("[{'s': 0.9, 'l': 'a'}]", "[{'l': 'a', 's': 0.9 + 1e-13}]", "[{'s': 0.8, 'l': 'a'}]", "[0].s", "0.8"),
    ("{'a b': {3: 'cat'}}", None, "{'a b': {3: 'dog'}}", "['a b'][3]", "dog"),
    ("{(np.int64(1), 'a'): 1}", "{(1, 'a'): 1}", "{(1, 'a'): 2}", "[(1, 'a')]", "2"),
    ("{frozenset([8, 0]): 1}", "{frozenset([0, 8]): 1}", "{frozenset([0, 8]): 2}", "[{0, 8}]", "2"),
    ("Box([1, 2], 'a')", "([1.0, 2], 'a')", "Box([1, 3], 'a')", ".corner", "1 of 2"),
    ("Detection(1.0)", "{'box': 1.0, 'extra': None}", "Detection(1.0, 'None')", ".extra", "None"),
    ("Scored(0.5, 1)", "{'score': 0.5}", "Scored(0.25, 1)", ".score", "0.25"),
    ("Attrs(a=1, keyword=2)", None, "Attrs(a=1, keyword=3)", ".keyword", "3"),
    ("types.SimpleNamespace(c=Colour.RED)", None, "{'c': Colour.BLUE}", ".c", "BLUE"),
    ("collections.deque(['a', 1])", "['a', 1]", "['a', 2]", "[1]", "2"),
    ("[datetime.date(2020, 1, 1), 'a']", None, "[datetime.date(2020, 1, 2), 'a']", "[0]", "2"),
    (
        "np.ma.array([1.0, 2], mask=[0, 1])",
        "np.ma.array([1.0, 7], mask=[0, 1])",
        "[1.0, 2]",
        ".mask",
        "1 of 2",
    ),
    ("np.array([{'a': 1.0}])", "[{'a': 1 + 1e-13}]", "[{'a': 2.0}]", "[0].a", "2"),
    ("[np.zeros((2, 3)), np.zeros((3, 2))]", None, "[np.zeros((2, 3))] * 2", "[1]", "shape"),
    ("{'tags': {'a', 'b'}}", "{'tags': {'b', 'a'}}", "{'tags': {'a'}}", "", "has gained .tags.b"),
    ("{'a': 1, 'b': {}}", None, "{'a': 1, 'b': {}, 'c': 2, 'd': 3}", "", "lacks .c and 1 more"),
    ("{'a': 1}", None, "1.0", "", "it is nested, where float64"),
    ("np.ones(0)", "[]", "[1.0]", "", "shape"),
    ("['w'] * 5000", None, "['w'] * 2500 + ['x'] + ['w'] * 2499", "", "'x'"),
]
LIBRARIES = """
import pandas as pd, scipy.sparse as sparse
from PIL import Image
def frame(score=0.5, index=(3, 4)):
    return pd.DataFrame({"score": [score, 1], "label": ["a", None]}, index=index)
def monthly(start, count):
    return pd.Series(1.0, index=pd.period_range(start, periods=count, freq="M"))
def binned(end):
    return pd.Series([1], index=[pd.Interval(0, end)])
def paletted(red):
    picture = Image.new("P", (8, 8))
    picture.putpalette([red, 0, 0])
    return picture
def huge(value):
    return sparse.coo_matrix(([value], ([5], [7])), shape=(10**5, 10**5))
"""
LIBRARY_FORMS = [
    ("frame()", "frame(0.5 + 1e-13)", "frame(0.6)", ".score", "1 of 2"),
    ("frame()", None, "frame(index=(3, 5))", ".<index>", "1 of 2"),
    ("pd.Series([1.0, 2])", "np.array([1.0, 2])", "pd.Series([1.0, 3])", ".values", "1 of 2"),
    ("monthly('2020', 1)", None, "monthly('2021', 1)", ".<index>[0]", "2021"),
    ("monthly('1800', 3000)", None, "monthly('1801', 3000)", ".<index>", "1801"),
    ("binned(1)", None, "binned(2)", ".<index>[0]", "(0, 2]"),
    ("sparse.eye(9).tocsr()", "np.eye(9)", "sparse.eye(9).todok() * 2", "", "9 of 81"),
    ("huge(1.0)", "huge(1.0).tocsc()", "huge(2.0)", ".values", "2"),
    (
        "{'a': Image.new('RGB', (9, 8), 9)}",
        "{'a': np.uint8([[[9, 0, 0]] * 9] * 8)}",
        "{'a': Image.new('RGB', (9, 8))}",
        ".a",
        "72 of",
    ),
    ("paletted(200)", None, "paletted(100)", "", "64 of"),
]


def mismatches(run):
    return {found["mismatch"]["output"]: found["mismatch"]["summary"] for found in run.findings}


@pytest.mark.parametrize(
    ("prelude", "forms"), [("", FORMS), (LIBRARIES, LIBRARY_FORMS)], ids=["python", "libraries"]
)
def test_each_form_names_the_leaf_that_differs(gilroy, prelude, forms):
    lines = [
        f"    ctx.output('right{i}', {value}, expect={same or value})\n"
        f"    ctx.output('wrong{i}', {value}, expect={other})\n"
        for i, (value, same, other, _, _) in enumerate(forms)
    ]
    run = gilroy.scenario(PRELUDE + prelude + "def step(ctx):\n" + "".join(lines), steps=2)
    assert {found["kind"] for found in run.findings} == {"mismatch"}, run.text
    summaries = mismatches(run)
    assert sorted(summaries) == sorted(f"wrong{i}{form[3]}" for i, form in enumerate(forms))
    for i, (*_, leaf, words) in enumerate(forms):
        assert words in summaries[f"wrong{i}{leaf}"]
    assert run.scenario["unchecked"] == []


RANDOM_RESULTS = """
import random
def build(draw, name, leaves, spoil, depth=0):
    kind = draw.choice("dlbc" if depth == 0 else "dlbcfsa" if depth < 4 else "fsa")
    def parts(names):
        return [build(draw, name + each, leaves, spoil, depth + 1) for each in names]
    if kind == "d":
        keys = draw.sample(["score", "box", "two words", 7], draw.randint(1, 3))
        return dict(zip(keys, parts(f".{k}" if str(k).isidentifier() else f"[{k!r}]" for k in keys)))
    if kind == "l":
        # The text keeps it from being stacked into one array.
        return draw.choice([list, tuple])([*parts(f"[{i}]" for i in range(draw.randint(1, 3))), "end"])
    if kind in "bc":
        return Box(*parts([".corner", ".label"])) if kind == "b" else Detection(*parts([".box", ".extra"]))
    leaves.append(name)
    number = draw.random() + (name == spoil)
    return number if kind == "f" else str(number) if kind == "s" else np.full(draw.randint(1, 2000), number)
def step(ctx):
    for seed in range(30):
        leaves = []
        right = build(random.Random(seed), f"r{seed}", leaves, None)
        spoil = random.Random(seed).choice(leaves)
        ctx.output(f"r{seed}", build(random.Random(seed), f"r{seed}", [], spoil), expect=right)
        print(spoil, file=open("spoiled", "a"))
"""


def test_one_changed_leaf_of_a_random_result_is_all_that_is_named(gilroy):
    run = gilroy.scenario(PRELUDE + RANDOM_RESULTS, steps=1)
    assert set(mismatches(run)) == set((gilroy.folder / "spoiled").read_text().splitlines())
    assert len(run.findings) == 30
    assert all(found["mismatch"]["output"] in found["title"] for found in run.findings)
    assert not [detail for found in run.findings for detail in found["details"] if detail["label"] == "also"]


@pytest.mark.parametrize(
    ("entry", "wrong"),
    [
        ("result", []),
        ("result[*]", []),
        ("result[1]", ["result[0].a"]),
        ("result[*].a", ["result[0].b"]),
        ("result[0]['a']", ["result[0].b"]),
        ("result[0].*", ["result[1].a"]),
        ("res", ["result[0].a"]),
    ],
)
def test_tolerance_addresses_leaves(gilroy, entry, wrong):
    text = "def step(ctx):\n    ctx.output('result', [dict(a=1.1, b=1.1)] * 2, expect=[dict(a=1, b=1)] * 2)\n"
    assert list(mismatches(gilroy.scenario(text, tolerance={entry: {"atol": 0.2}}))) == wrong


def test_narrowest_entry_of_tolerance_decides_and_is_replayed(gilroy):
    text = "def step(ctx):\n    ctx.output('r', [{'a': 1.1}] * 2, expect=[{'a': 1.0}] * 2)\n"
    run = gilroy.scenario(text, tolerance={"r[1].a": {"atol": 0.01}, "r[*].a": {"atol": 1}, "r": {"atol": 0}})
    assert list(mismatches(run)) == ["r[1].a"]
    again = gilroy.results_of("replay", run.folder / run.findings[0]["folder"])
    assert list(mismatches(again)) == ["r[1].a"]


def test_array_among_attributes_is_compared_by_value(gilroy):
    text = """
        PARAMS = [{"scale": 1}, {"scale": 2}]
        cache = {}
        def step(ctx):
            weights = spoiled(2000).clip(0, cache.setdefault("scale", ctx.params["scale"]))
            noisy = np.float32([1 + 1e-7 * (ctx.iteration % 3)])
            ctx.attrs("resize", {"weights": weights, "noisy": [noisy, "a"], "size": (2, 3)})
    """
    found = gilroy.scenario(PRELUDE + textwrap.dedent(text), steps=6).only("mismatch")["mismatch"]
    assert (found["output"], found["case"], found["attributes"]) == ("resize.weights", "scale=2", [])


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("{'a': [1, object()]}", "x.a[1] is of type object"),
        ("[iter([1])]", "x[0] is of type list_iterator"),
        ("(loop := [], loop.append(loop))[0]", "nested too deeply"),
        ("None", "x is None"),
        ("type('Tensor', (), {'__dlpack__': lambda self: 1 / 0})()", "ZeroDivisionError"),
        ("{(1, object()): 1}", "a key of type object has no name but its address"),
        ("type('Part', (), {'__match_args__': ('a',), 'a': 1, 'b': 2})()", "x is of type Part"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(gilroy, value, words):
    assert (
        words in gilroy.scenario(f"def step(ctx):\n    ctx.output('x', {value})\n").only("exception")["title"]
    )


def test_tensor_that_exports_no_data_is_refused(gilroy):
    text = """
    import ctypes
    pointer_of = ctypes.pythonapi.PyCapsule_GetPointer
    pointer_of.restype, pointer_of.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]
    class Wrapper:
        def __dlpack__(self):
            capsule = np.ones(4).__dlpack__()
            ctypes.c_void_p.from_address(pointer_of(capsule, b"dltensor")).value = None
            return capsule
    def step(ctx):
        ctx.output("x", Wrapper())
    """
    assert "holds no data" in gilroy.scenario(PRELUDE + textwrap.dedent(text)).only("exception")["title"]


@pytest.mark.parametrize("past", [0, 1])
def test_leaves_of_one_result(gilroy, past):
    text = f"def step(ctx):\n    ctx.output('x', dict.fromkeys(range({limits.MAX_LEAVES + past}), 1.0))\n"
    run = gilroy.scenario(text, steps=1)
    run.assert_clean()
    assert run.left_unchecked("leaves, and the rest were not compared") == past


def test_many_wrong_leaves_are_one_finding(gilroy):
    keys = f"range({limits.MAX_LISTED_OUTPUTS + 5})"
    text = f"def step(ctx):\n    ctx.output('x', dict.fromkeys({keys}, 1), expect=dict.fromkeys({keys}, 2))\n"
    also = [d["text"] for d in gilroy.scenario(text).only("mismatch")["details"] if d["label"] == "also"]
    assert len(also) == limits.MAX_LISTED_OUTPUTS + 1 and also[-1].startswith("more")


def update(gilroy, scenario):
    recorded = gilroy("golden", "update", "--python", sys.executable, scenario)
    assert recorded.returncode == 0, recorded.stderr


def test_goldens_follow_a_result_whose_form_changes(gilroy, monkeypatch):
    text = "import os\ndef step(ctx):\n    ctx.output('r', dict.fromkeys(os.environ['KEYS'], 0.5))\n"
    monkeypatch.setenv("KEYS", "ab")
    assert gilroy.scenario(text, golden="golden").status == 2
    update(gilroy, "case.yaml")
    monkeypatch.setenv("KEYS", "ba")
    run = gilroy.run("--strict", "case.yaml")
    run.assert_clean()
    monkeypatch.setenv("KEYS", "ac")
    run = gilroy.run("case.yaml")
    assert (run.status, mismatches(run)) == (1, {"r": "it lacks .b, and has gained .c"})
    assert gilroy("golden", "approve", run.folder / run.findings[0]["folder"]).returncode == 0
    gilroy.run("--strict", "case.yaml").assert_clean()


def test_released_golden_of_a_nested_result_opens_and_asks_to_be_recorded_again(gilroy, monkeypatch):
    shutil.copytree(RELEASED, gilroy.folder, dirs_exist_ok=True)
    run = gilroy.run("nested.yaml")
    run.assert_clean()
    outdated = [entry["why"].split('"')[1] for entry in run.scenario["unchecked"]]
    assert outdated == ["labels", "masked", "mixed", "resize.weights"]
    assert run.left_unchecked(
        "stored as text, which may leave values out. Record it again: gilroy golden update"
    )

    monkeypatch.setenv("LABEL", "dog")
    assert list(mismatches(gilroy.run("nested.yaml"))) == ["labels"]
    update(gilroy, "nested.yaml")
    gilroy.run("--strict", "nested.yaml").assert_clean()
    manifest = json.loads((gilroy.folder / "golden/no-params/default/golden.json").read_text())
    assert "labels[0].score" in manifest["outputs"]
