"""protocol/limits.h is the one table of limits. The docs, the tests and the other code agree with it."""

import re
from pathlib import Path

import limits

HARNESS = Path(__file__).resolve().parents[2]
TABLE = HARNESS / "protocol/limits.h"
UNITS = {"": 0, "KiB": 10, "MiB": 20, "GiB": 30, "TiB": 40}


def amount(text):
    number, _, unit = text.replace(",", "").replace("–", "0").partition(" ")
    return int(number) << UNITS[unit]


def test_docs_give_each_limit_in_its_group_with_its_value():
    sections = (HARNESS.parent / "docs/unchecked.md").read_text().split("\n### Limits ")[1:]
    documented = [
        (name, group, amount(value))
        for group, section in enumerate(sections, 1)
        for name, value in re.findall(r"^\| `(\w+)` \| (.*?) \| .+ \|$", section, re.MULTILINE)
    ]
    defined = [(name, limits.GROUPS[name], value) for name, value in limits.VALUES.items()]
    assert sorted(documented) == sorted(defined), (
        f"As (name, group, value), docs/unchecked.md lacks {sorted(set(defined) - set(documented))}, "
        f"and limits.h lacks {sorted(set(documented) - set(defined))}"
    )


def test_no_limit_is_defined_outside_the_table():
    defined = r"#\s*define\s+(\w*MAX_\w+)|\b(\w*MAX_\w+) =[^=]"
    sources = [
        path
        for path in HARNESS.rglob("*.[ch]")
        if path.relative_to(HARNESS).parts[0] not in {"tests", "bench"}
    ]
    defining = {path for path in sources if re.search(defined, path.read_text())}
    assert defining == {TABLE}, "Move each MAX_ constant to limits.h, or rename it if it drops nothing"


def test_each_limit_is_named_by_a_test():
    """The test that drives it past its value: in its code, or else in a comment."""
    files = [*HARNESS.glob("tests/e2e/test_*.py"), *HARNESS.glob("tests/unit/test_*.c")]
    named = {word for path in files for word in re.findall(r"\w+", path.read_text())}
    assert sorted(set(limits.VALUES) - named) == []
