"""protocol/limits.h is the one table of limits. The docs, the tests and the other code agree with it."""

import ast
import re
from pathlib import Path

import limits
import pytest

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


def test_limits_in_python_have_the_tables_values():
    for path in HARNESS.glob("python/**/*.py"):
        for name, value in re.findall(r"^(\w*(?:MAX|LIMIT)\w*) = (.+)", path.read_text(), re.MULTILINE):
            assert limits.VALUES.get(name) == eval(value), f"{path.name}: {name}"


def uses(path):
    """The names in a test file's code, and its strings. Comments and docstrings count for nothing."""
    text = path.read_text()
    if path.suffix == ".c":
        tokens = re.findall(r"""/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\w+""", text, re.DOTALL)
        return set(tokens), {token[1:-1] for token in tokens if token.startswith('"')}
    nodes = list(ast.walk(ast.parse(text)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
    names = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    return names, {value for value in constants if isinstance(value, str)}


def is_tested(name, names, strings):
    """To go past a limit takes its value, unless once is enough. Its entry, if any, must be quoted."""
    sentence = limits.SENTENCES.get(name)
    others = [words for other, words in limits.SENTENCES.items() if other != name]
    return (name in names or not limits.VALUES[name]) and (
        not sentence
        or any(
            " " in text.strip() and text in sentence and not any(text in words for words in others)
            for text in strings
        )
    )


def test_each_limit_has_a_test_that_uses_its_value_and_quotes_its_entry():
    files = {*HARNESS.glob("tests/e2e/test_*.py"), *HARNESS.glob("tests/unit/test_*.c")} - {
        Path(__file__).resolve()
    }
    used = [uses(path) for path in files]
    assert [name for name in limits.VALUES if not any(is_tested(name, *use) for use in used)] == []


@pytest.mark.parametrize(
    ("file", "text", "counts"),
    [
        ("a.py", 'f(limits.MAX_SITES + 1, "8192 call sites")', True),
        ("a.py", 'f(limits.MAX_SITES + 1, "the rest were not")', False),
        ("a.py", 'f("8192 call sites", "MAX_SITES")  # limits.MAX_SITES', False),
        ("a.py", '"8192 call sites"\nf(limits.MAX_SITES + 1)', False),
        ("a.c", 'f(MAX_SITES + 1, "8192 call sites");', True),
        ("a.c", 'f("8192 call sites"); /* MAX_SITES */', False),
    ],
)
def test_mere_mention_of_a_limit_is_no_test(gilroy, file, text, counts):
    assert is_tested("MAX_SITES", *uses(gilroy.write(file, text))) == counts
