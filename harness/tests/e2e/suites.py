"""What the tests of suites under --plan have in common, beside the fixture `plan`."""

import platform

import pytest

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="writes and calls are followed on x86-64")


def by_test(run):
    return {finding["test"].rpartition("::")[2]: finding["kind"] for finding in run.findings}


def replay(gilroy, run, finding):
    return gilroy.results_of("replay", "--trials", 1, run.folder / finding["folder"])
