"""One test's body as a workload, which threads may call again and again.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import contextvars
import inspect
import logging
import os
import shutil
import sys
import threading
import unittest
import warnings
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Callable

import pytest
from _pytest.skipping import evaluate_xfail_marks

from . import Context
from .thread_safety import FOLDER_FIXTURES, most_threads, own_fixtures, why_one_thread


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink()


def memory_error_behind(error: BaseException | None) -> MemoryError | None:
    seen = set()
    while error and id(error) not in seen and not isinstance(error, MemoryError):
        seen.add(id(error))
        error = error.__context__
    return error if isinstance(error, MemoryError) else None


def caught_warnings() -> list[warnings.WarningMessage]:
    caught = getattr(vars(warnings).get("_showwarnmsg_impl"), "__self__", None)
    return caught if isinstance(caught, list) else []


def memory_error_warned_of() -> MemoryError | None:
    """A library may catch one, say so, and go on with a stand-in, as scikit-learn's searches do."""
    said = [str(warning.message) for warning in caught_warnings() if "MemoryError" in str(warning.message)]
    return MemoryError(said[0]) if said else None


def forget_records() -> None:
    """pytest keeps each warning and each line of a log until the test ends, which would look like a leak."""
    caught_warnings().clear()
    for handler in logging.getLogger().handlers:
        if type(handler).__name__ == "LogCaptureHandler":
            vars(handler)["records"].clear()
            vars(handler)["stream"].seek(0)
            vars(handler)["stream"].truncate()


class Body:
    def __init__(self, body: Callable[..., object], args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.body, self.args, self.kwargs = body, args, kwargs
        self.module_globals: dict[str, Any] = {}
        self.fixtures: dict[str, object] = {}
        self.own_fixtures: list[str] = []
        self.most_threads = 1
        self.item: Any = None
        self.doctest_globals: dict[str, Any] = {}
        self.folder: Path | None = None
        self.set_up_files: set[Path] = set()
        self.context = contextvars.copy_context()
        self.thread = threading.get_ident()
        self.arguments: dict[int, dict[str, Any]] = {}
        self.ignored: MemoryError | None = None
        self.unraisable_hook = sys.unraisablehook

    @staticmethod
    def has_plain_body(item: pytest.Item) -> bool:
        """Any other is run by a plugin, or has no function at all, as a doctest."""
        return isinstance(item, pytest.Function) and not inspect.iscoroutinefunction(inspect.unwrap(item.obj))

    @classmethod
    def raising(cls, error: BaseException) -> Body:
        traceback = error.__traceback__

        def body() -> None:
            raise error.with_traceback(traceback)

        return cls(body, (), {})

    @classmethod
    def of_item(
        cls, item: Any, body: Callable[..., object], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Body:
        step = cls(body, args, kwargs)
        step.module_globals = vars(item.module) if getattr(item, "module", None) else {}
        step.fixtures = {**getattr(item, "funcargs", {}), "self": getattr(body, "__self__", None)}
        step.fixtures.pop("request", None)
        step.own_fixtures = own_fixtures(item, body)
        step.item = item
        step.doctest_globals = dict(item.dtest.globs) if hasattr(item, "dtest") else {}
        folder = next((step.fixtures[name] for name in FOLDER_FIXTURES & step.fixtures.keys()), None)
        step.folder = Path(str(folder)) if folder else None
        step.set_up_files = set(step.folder.rglob("*")) if step.folder else set()
        step.most_threads = 1 if why_one_thread(item, body) else most_threads(item)
        return step

    def setup(self, ctx: Context) -> None:
        """Subtests would tell pytest of a failure, and raise nothing."""
        ctx.state.update(self.fixtures)
        sys.unraisablehook = self.note_unraisable
        if "subtests" in self.kwargs:
            self.kwargs["subtests"] = SimpleNamespace(test=lambda *args, **kwargs: nullcontext())
        if isinstance(self.fixtures.get("self"), unittest.TestCase):
            vars(self.fixtures["self"])["subTest"] = lambda *args, **kwargs: nullcontext()

    def note_unraisable(self, unraisable: Any) -> None:
        """A finalizer or a callback has no caller to raise to. Cython gives the name of one that had."""
        if issubclass(unraisable.exc_type, MemoryError) and not isinstance(unraisable.object, str):
            self.ignored = MemoryError("in a finalizer or a callback")
        self.unraisable_hook(unraisable)

    def is_marked_to_fail(self, error: BaseException) -> bool:
        """Asked afterwards, since a body may mark its own test."""
        if not self.item or isinstance(error, SystemError):
            return False
        mark = None if self.item.config.option.runxfail else evaluate_xfail_marks(self.item)
        if mark:
            return not isinstance(mark.raises, (type, tuple)) or isinstance(error, mark.raises)
        return hasattr(self.body, "__unittest_expecting_failure__")

    def clear_folder(self, thread: int) -> Path | None:
        """The first thread has the fixture's own, as its set-up left it, and each other has a copy."""
        if not self.folder:
            return None
        own = self.folder.with_name(f"{self.folder.name}-thread-{thread}") if thread else self.folder
        own.mkdir(exist_ok=True)
        for path in sorted(own.rglob("*"), reverse=True):
            if self.folder / path.relative_to(own) not in self.set_up_files:
                remove(path)
        for path in sorted(self.set_up_files if thread else ()):
            copy = own / path.relative_to(self.folder)
            if not os.path.lexists(copy):
                copy.mkdir() if path.is_dir() else shutil.copy2(path, copy)
        return own

    def prepare(self, ctx: Context) -> None:
        own = self.arguments[ctx.thread] = dict(self.kwargs)
        folder = self.clear_folder(ctx.thread)
        for name in FOLDER_FIXTURES & own.keys() if ctx.thread else ():
            own[name] = type(own[name])(folder)
        if "thread_index" in own:
            own["thread_index"] = ctx.thread
        if ctx.thread == 0:
            forget_records()
            self.ignored = None
        if self.doctest_globals:
            self.item.dtest.globs.update(self.doctest_globals)

    def step(self, ctx: Context) -> None:
        __tracebackhide__ = True
        try:
            # A copy of the context carries what fixtures have set, such as the decimal precision.
            if threading.get_ident() == self.thread:
                self.body(*self.args, **self.arguments[ctx.thread])
            else:
                self.context.copy().run(self.body, *self.args, **self.arguments[ctx.thread])
        except (Exception, pytest.fail.Exception) as error:
            cause = memory_error_behind(error) or memory_error_warned_of() or self.ignored
            if cause:
                raise cause from None
            if self.is_marked_to_fail(error):
                pytest.xfail("as it is marked to")
            raise
