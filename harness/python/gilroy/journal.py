"""Tells the supervisor which test is running, in a file of JSON lines, and goes on from that file.

{"event": "start", "test": NODEID}
{"event": "end", "test": NODEID, "outcome": "passed" | "failed" | "skipped"}
    a failure adds "message", "exception", "file", "line", "function" and "text"
    a test that ran and failed as it was marked to counts as skipped, and adds "xfailed"
{"event": "unchecked", "message": SENTENCE}
{"event": "finished", "status": EXIT-STATUS}

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
import traceback
from collections import Counter
from json import dumps, loads

# Bound now, because tests replace functions of the os module.
from os import close, getpid, write
from os import open as open_descriptor
from types import FrameType
from typing import Any, Generator

import pytest

MAX_TEST_MESSAGE = 500
MAX_TEST_REPORT = 32 * 1024
UNFINISHED = "did not finish"


def read_outcomes(data: bytes) -> dict[str, list[str]]:
    """The outcome of each test that was started. A line that a dying process tore is passed over.

    Tests outside pytest's root folder can share a name, so each name has a list.
    """
    outcomes: dict[str, list[str]] = {}
    for line in data.splitlines():
        try:
            record = loads(line)
            if record["event"] == "start":
                outcomes.setdefault(record["test"], []).append(UNFINISHED)
            elif record["event"] == "end":
                outcomes[record["test"]][-1] = str(record["outcome"])
        except (ValueError, KeyError, TypeError):
            continue
    return outcomes


def name_of(item: pytest.Item) -> str:
    """pytest leaves out the file of a test that `--pyargs` names by its module."""
    return printable(
        item.path.name + item.nodeid if item.nodeid.startswith("::") else item.nodeid, MAX_TEST_REPORT
    )


def printable(text: str, limit: int) -> str:
    """Keeps both ends of a long text, and spells out what C strings and UTF-8 cannot hold."""
    if len(text) > limit:
        text = f"{text[: limit // 2]} [...] {text[-limit // 2 :]}"
    return text.replace("\0", "\\x00").encode("utf-8", "backslashreplace").decode()


def is_hidden(frame: FrameType) -> bool:
    marks = (frame.f_locals.get("__tracebackhide__"), frame.f_globals.get("__tracebackhide__"))
    return any(marks) or "__unittest" in frame.f_globals


def describe_exception(error: BaseException) -> dict[str, Any]:
    """Places the failure in the innermost frame that is not an assertion helper's."""
    try:
        message = str(error).strip().partition("\n")[0]
    except Exception:
        message = ""
    name = type(error).__name__
    described = {"exception": name, "message": printable(message or name, MAX_TEST_MESSAGE)}
    shown = [(frame, line) for frame, line in traceback.walk_tb(error.__traceback__) if not is_hidden(frame)]
    if not shown:
        return described
    frame, line = shown[-1]
    file = printable(frame.f_code.co_filename, MAX_TEST_REPORT)
    return {**described, "file": file, "line": line, "function": frame.f_code.co_name}


def describe_failure(item: pytest.Item, report: pytest.TestReport) -> dict[str, Any]:
    """The defaults serve a failure without an exception, such as a strict xfail that passed."""
    sections = [f"--- {title} ---\n{content}" for title, content in report.sections]
    return {
        "message": printable(report.longreprtext.strip().partition("\n")[0], MAX_TEST_MESSAGE),
        "exception": "Failed",
        "file": printable(str(item.path), MAX_TEST_REPORT),
        "line": (item.location[1] or 0) + 1,
        "function": getattr(item, "originalname", item.name),
        **getattr(report, "gilroy_exception", {}),
        "text": printable("\n".join([report.longreprtext, *sections]), MAX_TEST_REPORT),
    }


class Journal:
    def __init__(self, config: pytest.Config, path: str) -> None:
        self.path = os.path.join(config.invocation_params.dir, path)
        self.process = getpid()
        self.started = 0
        self.stopped = False
        self.reports: list[pytest.TestReport] | None = None
        # pytest-xdist's workers must all collect the same tests, so they take their controller's list.
        worker = getattr(config, "workerinput", None)
        self.is_worker = worker is not None
        self.earlier: dict[str, list[str]] = worker["gilroy_earlier"] if worker else self.load()

    def load(self) -> dict[str, list[str]]:
        try:
            with open(self.path, "a+b") as file:
                file.seek(0)
                data = file.read()
                if data and not data.endswith(b"\n"):
                    file.write(b"\n")
        except OSError as error:
            raise pytest.UsageError(f"--gilroy-journal: {self.path}: {error.strerror}") from None
        return read_outcomes(data)

    def append(self, **record: object) -> None:
        """Opens the file each time: a test may close every descriptor. A forked child writes nothing."""
        if getpid() != self.process:
            return
        line = dumps(record).encode() + b"\n"
        descriptor = open_descriptor(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
        try:
            while line:
                line = line[write(descriptor, line) :]
        finally:
            close(descriptor)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["gilroy_earlier"] = self.earlier

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        seen: Counter[str] = Counter()
        done: list[pytest.Item] = []
        left: list[pytest.Item] = []
        for item in items:
            name = name_of(item)
            seen[name] += 1
            (done if seen[name] <= len(self.earlier.get(name, ())) else left).append(item)
        if done:
            items[:] = left
            config.hook.pytest_deselected(items=done)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        self.append(event="start", test=name_of(item))
        self.started += 1
        self.reports = []
        interrupted = (yield).excinfo is not None
        reports, self.reports = self.reports, None
        failed = [report for report in reports if report.failed]
        if failed:
            self.append(
                event="end", test=name_of(item), outcome="failed", **describe_failure(item, failed[0])
            )
        else:
            calls = [report for report in reports if report.when == "call"]
            passed = not interrupted and calls and calls[-1].passed
            marks = {"xfailed": True} if calls and hasattr(calls[-1], "wasxfail") and not passed else {}
            self.append(event="end", test=name_of(item), outcome="passed" if passed else "skipped", **marks)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        made = yield
        if call.excinfo and made.excinfo is None:
            made.get_result().gilroy_exception = describe_exception(call.excinfo.value)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self.reports is not None:
            self.reports.append(report)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            name = printable(report.nodeid, MAX_TEST_MESSAGE)
            self.append(event="unchecked", message=f"pytest could not collect {name}.")

    def pytest_keyboard_interrupt(self) -> None:
        self.stopped = True

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.stopped or (session.shouldfail and self.started < session.testscollected):
            self.append(event="unchecked", message="pytest stopped before it had run every test.")
        if self.earlier and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK
        if not self.is_worker:
            self.append(event="finished", status=int(session.exitstatus))

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not self.earlier:
            return
        results = [(test, outcome) for test, outcomes in self.earlier.items() for outcome in outcomes]
        counts = sorted(Counter(outcome for _, outcome in results).items())
        terminalreporter.write_sep("=", "before gilroy restarted pytest")
        for test, outcome in results:
            if outcome in ("failed", UNFINISHED):
                terminalreporter.write_line(f"{outcome.upper()} {test}")
        terminalreporter.write_line(", ".join(f"{count} {outcome}" for outcome, count in counts))
