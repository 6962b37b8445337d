"""Runs each test's body in several threads at once. Fixtures are set up once, and shared.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import contextvars
import functools
import threading
import unittest
from collections import Counter
from typing import Any, Callable, Generator

import pytest

from .thread_safety import FOLDER_FIXTURES, most_threads, why_one_thread

SKIPS = (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest)


def arguments_for_thread(arguments: dict[str, Any], thread: int) -> dict[str, Any]:
    """Each thread gets a temporary folder of its own, or they would overwrite each other's files."""
    own = dict(arguments)
    for name in own.keys() & FOLDER_FIXTURES:
        own[name] = own[name] / f"thread-{thread}-{name}"
        own[name].mkdir()
    if "thread_index" in own:
        own["thread_index"] = thread
    return own


def in_threads(body: Callable[..., object], count: int) -> Callable[..., object]:
    @functools.wraps(body)
    def run_all(*args: Any, **kwargs: Any) -> object:
        __tracebackhide__ = True
        barrier = threading.Barrier(count)
        results: list[object] = []
        errors: list[BaseException] = []

        def run_one(arguments: dict[str, Any]) -> None:
            __tracebackhide__ = True
            try:
                barrier.wait()
                results.append(body(*args, **arguments))
            except BaseException as error:
                errors.append(error)

        # A copy of the context carries what fixtures have set, such as the decimal precision.
        threads = [
            threading.Thread(
                target=contextvars.copy_context().run,
                args=(run_one, arguments_for_thread(kwargs, index)),
                name=f"gilroy-test-{index}",
                daemon=True,
            )
            for index in range(count)
        ]
        try:
            for thread in threads:
                thread.start()
        except BaseException:
            barrier.abort()
            raise
        for thread in threads:
            thread.join()
        if errors:
            # One thread's skip must not hide another's failure.
            raise min(errors, key=lambda error: isinstance(error, SKIPS))
        return results[0]

    return run_all


class ThreadedTests:
    def __init__(self, count: int) -> None:
        self.count = count
        self.threaded = 0
        self.exempt: dict[str, str] = {}

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Function) -> Generator[None, Any, None]:
        reason = why_one_thread(item, getattr(item, "obj", None))
        if reason:
            self.exempt[item.nodeid] = reason
            yield
            return
        self.threaded += 1
        body = item.obj
        item.obj = in_threads(body, min(self.count, most_threads(item)))
        yield
        item.obj = body

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not self.threaded and not self.exempt:
            return
        line = f"gilroy: {self.threaded} ran in {self.count} threads, {len(self.exempt)} in one"
        terminalreporter.write_line(line)
        if terminalreporter.verbosity > 0:
            for test, reason in self.exempt.items():
                terminalreporter.write_line(f"  {test} {reason}")
        else:
            for reason, count in Counter(self.exempt.values()).most_common(5):
                terminalreporter.write_line(f"  {count:5}  {reason}")
