"""The pytest plugin behind `gilroy run -- -m pytest`. Without its options it only registers markers.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

from typing import Any, Generator

import pytest

# As pytest-run-parallel has them.
MARKERS = (
    "thread_unsafe(reason): run this test in one thread only",
    "parallel_threads(n): run this test in at most n threads",
    "parallel_threads_limit(n): run this test in at most n threads",
    "force_parallel_threads(n): run this test in up to n threads, even if it looks unfit for them",
)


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
    group.addoption("--gilroy-only", metavar="PATH", help="run only the tests that PATH names")
    group.addoption("--gilroy-list", metavar="PATH", help="write the tests' names to PATH, and run none")
    group.addoption(
        "--gilroy-steps", metavar="PATH", help="hand the tests that PATH lists to gilroy, once each is set up"
    )
    parser.addini("thread_unsafe_fixtures", "fixtures whose tests run in one thread only", type="linelist")
    parser.addini(
        "thread_unsafe_functions", "functions whose callers run in one thread only", type="linelist"
    )


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, Any, None]:
    """Trials are forked from this process, so pytest-xdist must not send the tests to others."""
    if config.getoption("gilroy_list") or config.getoption("gilroy_steps") is not None:
        for name, value in (
            ("numprocesses", 0),
            ("dist", "no"),
            ("tx", []),
            ("parallel_threads", 1),
            ("iterations", 1),
        ):
            if hasattr(config.option, name):
                setattr(config.option, name, value)
    yield


def pytest_configure(config: pytest.Config) -> None:
    for marker in MARKERS:
        config.addinivalue_line("markers", marker)

    if config.getoption("gilroy_only"):
        from .steps import Selection

        config.pluginmanager.register(Selection(config.getoption("gilroy_only")), "gilroy-only")

    if config.getoption("gilroy_list") or config.getoption("gilroy_steps") is not None:
        from .steps import Listing, Steps

        listing = config.getoption("gilroy_list")
        plugin = Listing(listing) if listing else Steps(config.getoption("gilroy_steps"))
        config.pluginmanager.register(plugin, "gilroy-steps")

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
