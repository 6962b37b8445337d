"""A library with no symbols is named by what it tells Python, and its functions are told apart."""

import platform

import pytest


@pytest.fixture
def stripped(with_leaks, compile_native):
    path = [str(compile_native("leaks.c", "-s", name="leaks.abi3.so"))]
    return lambda *lines, **keys: with_leaks(*lines, path=path, audit="steps", **keys)


def test_method_has_the_name_of_its_row(stripped):
    finding = stripped("leaks.loses_another(0)").only("leak")
    assert (finding["culprit"]["function"], finding["culprit"]["name"]) == (None, "loses_another")
    assert finding["title"] == "loses_another leaks 300 bytes with every step"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64's instructions are read")
def test_function_of_cythons_has_the_name_that_it_gives_tracebacks(stripped):
    assert stripped("leaks.grows_table(0)").only("leak")["culprit"]["name"] == "Table.grow"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64's instructions are read")
def test_function_has_the_name_that_its_checks_give_and_the_call_is_listed(stripped):
    finding = stripped("leaks.calls_checker(0)").only("leak")
    assert (finding["culprit"]["name"], "name" in finding["caller"]) == ("checks_itself", False)
    assert {"label": "beneath", "text": "calls_checker"} in finding["details"]


def test_helper_gets_no_name_and_its_caller_does(stripped):
    run = stripped("leaks.opens_table(0)", fail_on="leak")
    finding = run.only("leak")
    assert ("name" in finding["culprit"], finding["caller"]["name"]) == (False, "opens_table")
    assert f"opens_table   leaks.abi3.so+{finding['caller']['offset']:#x}" in run.text


@pytest.mark.parametrize("expect", [{"culprit": "loses_another"}, {"title": "leaks.abi3.so+0x"}])
def test_expectation_is_met_by_the_name_or_the_offset(stripped, expect):
    run = stripped("leaks.loses_another(0)", expect=expect)
    assert (run.status, run.only("leak")["expected"]) == (0, True)


def test_two_places_in_one_function_are_one_finding(gilroy, compile_native):
    path = [str(compile_native("bugs.c", "-s"))]
    workload = "import bugs\ndef step(ctx): bugs.trusts_malloc_twice()"
    lines = "import bugs\ndef step(ctx):\n bugs.trusts_malloc_twice()"
    sweep = {"path": path, "trials": None}
    found = [
        gilroy.scenario(text, oom={"mode": "sweep", "min_size": size, "max_size": size}, **sweep).only("oom")
        for text, size in [(workload, 70000), (lines, 80000)]
    ]
    assert found[0]["id"] != found[1]["id"] and set(found[0]["aliases"]) & set(found[1]["aliases"])
