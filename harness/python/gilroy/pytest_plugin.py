"""The pytest plugin behind `gilroy run -- -m pytest`. Without its options it only registers a marker.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("gilroy")
    group.addoption(
        "--gilroy-journal",
        metavar="PATH",
        help="record each test's start and end in PATH, and leave out the tests that it has already started",
    )
    group.addoption(
        "--gilroy-threads", metavar="N", type=int, default=1, help="run each test's body in N threads at once"
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "thread_unsafe(reason): run this test in one thread only")

    threads = config.getoption("gilroy_threads")
    if threads < 1:
        raise pytest.UsageError(f"--gilroy-threads is {threads}; it must be at least 1")
    if threads > 1:
        from .threaded import ThreadedTests

        config.pluginmanager.register(ThreadedTests(threads), "gilroy-threads")

    path = config.getoption("gilroy_journal")
    if path:
        from .journal import Journal

        config.pluginmanager.register(Journal(config, path), "gilroy-journal")
