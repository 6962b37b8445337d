"""Goes through a suite for gilroy, which takes each test's body for a step once its fixtures are set up.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import faulthandler
import functools
import importlib
import json
import os
from pathlib import Path
from typing import Any, Callable, Generator

import pytest

from .body import Body
from .journal import MAX_TEST_MESSAGE, name_of, printable


class NotCollected(Exception):
    """The supervisor knows it by its name."""


def short_name(item: pytest.Item) -> str:
    return printable(name_of(item), MAX_TEST_MESSAGE)


class Selection:
    """Leaves out all but the tests that a file names, one on each line."""

    def __init__(self, path: str) -> None:
        self.names = set(Path(path).read_text(encoding="utf-8").split("\n"))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self) -> Generator[None, Any, None]:
        """A file that can't be collected has none of them, and must not keep the others from running."""
        report = (yield).get_result()
        if report.failed:
            report.outcome, report.longrepr = "passed", None

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if short_name(item) in self.names]


class Listing:
    """Writes lines as the journal does."""

    def __init__(self, path: str) -> None:
        self.path = Path(path).resolve()
        self.records: list[dict[str, str]] = []

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            name = printable(report.nodeid, MAX_TEST_MESSAGE)
            self.records.append({"event": "unchecked", "message": f"pytest could not collect {name}."})

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self.records += [
            {"event": "listed", "test": name} for name in dict.fromkeys(map(short_name, session.items))
        ]
        self.path.write_text("".join(json.dumps(record) + "\n" for record in self.records))
        return True


class Steps:
    def __init__(self, path: str) -> None:
        self.probe: Any = importlib.import_module("_gilroy")
        self.wanted: str = self.probe.first_test
        lines = Path(path).read_text().splitlines() if path and self.probe.serves else []
        listed = [record["test"] for record in map(json.loads, lines) if record["event"] == "listed"]
        self.names = listed[listed.index(self.wanted) :] if self.wanted in listed else [self.wanted]
        self.current = ""
        self.obstacle: BaseException | None = None

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """One test needs only its own file."""
        own = Path(self.wanted.partition("::")[0]).name
        is_other = collection_path.suffix == ".py" and collection_path.name not in (own, "__init__.py")
        return True if len(self.names) == 1 and own.endswith(".py") and is_other else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        """Keeps to the order of the list, which a plugin may have drawn by chance."""
        items = {short_name(item): item for item in reversed(session.items)}
        ahead = [items.get(name) for name in self.names]
        for at, (name, item) in enumerate(zip(self.names, ahead)):
            self.current, self.obstacle = name, None
            self.probe.begin_test()
            if item:
                following = next((ahead[later] for later in range(at + 1, len(ahead)) if ahead[later]), None)
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            if self.wanted == name:
                absent = NotCollected(name)
                self.hand_over(Body.raising(self.obstacle or absent))
            if not self.wanted:
                break
        return True

    def hand_over(self, step: Body) -> None:
        # Its handlers and its thread would be in the way of the probe's, which say more.
        faulthandler.disable()
        faulthandler.cancel_dump_traceback_later()
        self.wanted = self.probe.take_over(step, step.most_threads, " ".join(step.own_fixtures))

    def stand_in(self, item: pytest.Item, body: Callable[..., object]) -> Callable[..., None]:
        @functools.wraps(body)
        def take_over(*args: Any, **kwargs: Any) -> None:
            if self.wanted == self.current:
                self.hand_over(Body.of_item(item, body, args, kwargs))

        return take_over

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: Any) -> Generator[None, Any, None]:
        name = "obj" if Body.has_plain_body(item) else "runtest"
        body = getattr(item, name)
        setattr(item, name, self.stand_in(item, body))
        yield
        setattr(item, name, body)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        """Whatever keeps a test from its body is raised in its place."""
        yield
        if call.excinfo and call.when != "teardown":
            self.obstacle = self.obstacle or call.excinfo.value

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self) -> bool:
        """A test's trials take longer than it would, and gilroy has its own time limit."""
        return True

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        """The fixtures have been torn down, and pytest's verdict on tests that it never ran means nothing."""
        if not self.wanted:
            os._exit(0)
