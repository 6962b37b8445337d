"""Tells whether a test can run in several threads at once, from its marks, fixtures and source.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import ast
import functools
import inspect
import os
import re
import sys
import textwrap
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, Iterator, Mapping

import pytest

# Modules, classes and functions that change the whole process, or work only on the main thread.
UNSAFE = frozenset(
    """
    _pytest.capture.CaptureFixture _pytest.logging.LogCaptureFixture
    _pytest.monkeypatch _pytest.pytester _pytest.recwarn _pytest.subtests
    _pytest.legacypath.Testdir _pytest.fixtures.FixtureRequest.getfixturevalue
    pytest_benchmark pytest_mock pytest_subtests mock unittest.mock
    unittest.case.TestCase.assertLogs unittest.case.TestCase.assertNoLogs unittest.case.TestCase.subTest
    unittest.case.TestCase.assertWarns unittest.case.TestCase.assertWarnsRegex
    warnings.catch_warnings warnings.filters warnings.filterwarnings warnings.resetwarnings
    warnings.showwarning warnings.simplefilter
    contextlib.chdir contextlib.redirect_stderr contextlib.redirect_stdout
    gc.collect gc.disable importlib.reload locale.setlocale random.seed tracemalloc
    numpy.random.seed numpy.set_printoptions torch.manual_seed torch.set_default_dtype
    os.chdir os.dup2 os.fork os.putenv os.umask os.unsetenv
    signal.alarm signal.set_wakeup_fd signal.setitimer signal.signal sys.setrecursionlimit
    """.split()
)
# These are safe to read.
UNSAFE_TO_ASSIGN = frozenset(
    "os.environ sys.argv sys.modules sys.path sys.stderr sys.stdin sys.stdout".split()
)
# Of a `with` block that changes a library's settings for its length, which most do for every thread.
SETTINGS_BLOCK = re.compile(r"(^|_)(set|temp|override|options?|config|settings?|rc)(_|$)")
# Each thread is given its own of these.
FOLDER_FIXTURES = frozenset({"tmp_path", "tmpdir"})
PUBLIC_MODULES = {"posix": "os", "_signal": "signal", "_py_warnings": "warnings"}
THREAD_MARKS = ("parallel_threads", "parallel_threads_limit", "force_parallel_threads")
HELPER_DEPTH = 3
MISSING = object()


def most_threads(item: pytest.Item) -> int:
    """By its marks, whose "auto" sets no limit."""
    marks = [item.get_closest_marker(name) for name in THREAD_MARKS]
    limits = [next(iter((*mark.args, *mark.kwargs.values())), None) for mark in marks if mark]
    return min((max(int(str(limit)), 1) for limit in limits if str(limit).isdigit()), default=sys.maxsize)


def why_one_thread(item: pytest.Item, body: Any) -> str | None:
    """Completes "this test ...", or is None for a test that can run in several threads."""
    if not isinstance(item, pytest.Function):
        return "is not a function"
    if item.get_closest_marker("thread_unsafe"):
        return "is marked thread_unsafe"
    if most_threads(item) == 1:
        return "is marked for one thread"
    if item.get_closest_marker("force_parallel_threads"):
        return None
    listed = [
        name
        for line in item.config.getini("thread_unsafe_fixtures")
        for name in line.replace(",", " ").split()
    ]
    for name in listed:
        if name in item.fixturenames:
            return f"uses the fixture {name}"
    if any(inspect.iscoroutinefunction(each) for each in (body, item.function, inspect.unwrap(body))):
        return "is asynchronous"
    if getattr(body, "is_hypothesis_test", False):
        return "uses hypothesis"
    if hasattr(body, "patchings"):
        return "uses unittest.mock"
    # A fixture that only other fixtures use has done its work before the threads start.
    given = {name: item.funcargs[name] for name in parameters_of(body) if name in item.funcargs}
    for name, value in given.items():
        if unsafe_prefix(own_name(type(value))):
            return f"uses the fixture {name}"
    sharer = shared_folder_holder(item, body, given)
    if sharer:
        return f"has one temporary folder for all threads, through {sharer}"
    functions = {
        name[:-2] if name.endswith(".*") else name for name in item.config.getini("thread_unsafe_functions")
    }
    found = unsafe_use(body, given, HELPER_DEPTH, UNSAFE | functions)
    return found and f"uses {found}"


def own_fixtures(item: pytest.Item, body: Any) -> list[str]:
    """Those of its arguments that are made anew for each test, which is then free to change them."""
    known = item._fixtureinfo.name2fixturedefs if isinstance(item, pytest.Function) else {}
    fixtures = {name: known[name][-1] for name in parameters_of(body) if name in known}
    # A parameter is a fixture of pytest's own, and its value is the module's.
    own = [
        name
        for name, fixture in fixtures.items()
        if fixture.scope == "function" and not own_name(fixture.func).startswith("_pytest.")
    ]
    return ["self", *own] if inspect.ismethod(body) else own


def is_made_from_folder(item: pytest.Function, fixture: str, seen: frozenset[str] = frozenset()) -> bool:
    definitions = item._fixtureinfo.name2fixturedefs.get(fixture, ())
    needs = {name for definition in definitions for name in definition.argnames} - seen
    return any(name in FOLDER_FIXTURES or is_made_from_folder(item, name, seen | needs) for name in needs)


def shared_folder_holder(item: pytest.Function, body: Any, given: Mapping[str, object]) -> str | None:
    """A fixture or an attribute that leads every thread to the same files."""
    for name, value in given.items():
        if name not in FOLDER_FIXTURES and value is not None and is_made_from_folder(item, name):
            return f"the fixture {name}"
    folder = item.funcargs.get("tmp_path")
    for name, value in getattr(getattr(body, "__self__", None), "__dict__", {}).items() if folder else ():
        if isinstance(value, (str, os.PathLike)) and str(value).startswith(str(folder)):
            return f"self.{name}"
    return None


def parameters_of(function: Any) -> list[str]:
    try:
        return list(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        return []


def own_name(value: object) -> str:
    """Where a module, class or function was defined; for any other object, its class."""
    if type(value) is MethodType:
        value = value.__func__
    kind = type(value)
    if issubclass(kind, ModuleType):
        return str(vars(value).get("__name__"))
    named: Any = value if issubclass(kind, (type, FunctionType, type(len))) else kind
    return f"{PUBLIC_MODULES.get(named.__module__, named.__module__)}.{named.__qualname__}"


def unsafe_prefix(name: str, table: frozenset[str] = UNSAFE) -> str | None:
    parts = name.split(".")
    prefixes = (".".join(parts[: count + 1]) for count in range(len(parts)))
    return next((prefix for prefix in prefixes if prefix in table), None)


def dotted(node: ast.AST) -> tuple[str, ...]:
    if isinstance(node, ast.Name):
        return (node.id,)
    base = dotted(node.value) if isinstance(node, ast.Attribute) else ()
    return (*base, node.attr) if base and isinstance(node, ast.Attribute) else ()


@functools.lru_cache(maxsize=64)
def nodes_of(code: CodeType) -> tuple[ast.AST, ...]:
    try:
        # Indenting under an `if` copes with methods; dedenting fails on a string that starts further left.
        return tuple(ast.walk(ast.parse("if 1:\n" + textwrap.indent(inspect.getsource(code), " "))))
    except (OSError, SyntaxError, TypeError):
        return ()


@functools.lru_cache(maxsize=4096)
def settings_block(code: CodeType) -> str | None:
    """One that gives the test an object is taken to make something, such as a temporary file."""
    for node in nodes_of(code):
        if (
            isinstance(node, ast.withitem)
            and not node.optional_vars
            and isinstance(node.context_expr, ast.Call)
        ):
            name = dotted(node.context_expr.func)
            if name and SETTINGS_BLOCK.search(name[-1]):
                return ".".join(name)
    return None


@functools.lru_cache(maxsize=4096)
def references(code: CodeType) -> tuple[tuple[tuple[str, ...], bool], ...]:
    """Each dotted name in a function's source, and whether it is assigned to.

    A name that the function imports itself is spelt out, after an empty first part.
    """
    nodes = nodes_of(code)
    imported = {}
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                path = alias.name.split(".")
                imported[alias.asname or path[0]] = ("", *(path if alias.asname else path[:1]))
        elif isinstance(node, ast.ImportFrom) and node.module:
            for alias in node.names:
                imported[alias.asname or alias.name] = ("", *node.module.split("."), alias.name)
    found: dict[tuple[tuple[str, ...], bool], None] = {}
    for node in nodes:
        assigned = isinstance(getattr(node, "ctx", None), (ast.Store, ast.Del))
        name = dotted(node.value if isinstance(node, ast.Subscript) else node)
        if name:
            found[(*imported.get(name[0], name[:1]), *name[1:]), assigned] = None
    return tuple(found)


def meanings(name: tuple[str, ...], scope: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    """The full names that `name` goes by, each with its object where that is found without running code."""
    if not name[0]:
        name, scope = name[1:], sys.modules
        yield ".".join(name), MISSING
    value = scope.get(name[0], MISSING)
    for index in range(1, len(name) + 1):
        if value is MISSING:
            return
        if issubclass(type(value), ModuleType):
            yield ".".join([own_name(value), *name[index:]]), MISSING
        else:
            yield own_name(value), value if index == len(name) else MISSING
        if index < len(name):
            value = inspect.getattr_static(value, name[index], MISSING)
            value = value.__func__ if type(value) in (staticmethod, classmethod) else value


def is_helper(value: object, caller: FunctionType) -> bool:
    """Helpers are followed. The library under test is not: how it fares in threads is the question."""
    if not issubclass(type(value), (type, FunctionType)):
        return False
    module = str(value.__module__)
    if module.partition(".")[0] in ("_pytest", "pytest", "unittest"):
        return False
    return module == caller.__module__ or re.search(r"(^|[._])(conf)?test", module) is not None


def unsafe_use(body: Any, given: Mapping[str, object], depth: int, unsafe: frozenset[str]) -> str | None:
    function = inspect.unwrap(getattr(body, "__func__", body))
    if not isinstance(function, FunctionType):
        return None
    if vars(function).get("__thread_safe__") is False:
        return f"{function.__name__}, which says that it is not thread-safe"
    code = function.__code__
    scope = {name: value for name, value in function.__globals__.items() if name not in code.co_varnames}
    if inspect.ismethod(body):
        given = {**given, "self": body.__self__}
    scope.update(given)
    for name, assigned in references(code):
        if assigned and name[0] == "self" and "self" in given and len(name) > 1:
            return f"{'.'.join(name)}, which it assigns to"
        for meaning, value in meanings(name, scope):
            says_so = type(value) is FunctionType and vars(value).get("__thread_safe__") is False
            if (
                says_so
                or unsafe_prefix(meaning, unsafe)
                or (assigned and unsafe_prefix(meaning, UNSAFE_TO_ASSIGN))
            ):
                return ".".join(name).lstrip(".")
            if depth and is_helper(value, function):
                helper = getattr(value, "__enter__", None) if isinstance(value, type) else value
                receiver = {"self": given["self"]} if name[0] == "self" and "self" in given else {}
                found = helper and unsafe_use(helper, receiver, depth - 1, unsafe)
                if found:
                    return str(found)
    return settings_block(code)
