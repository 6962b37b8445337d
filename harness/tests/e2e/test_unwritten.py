"""An output that depends on unwritten memory, or on an input that a step overwrote, names its cause."""

import limits
import pytest


def details(finding):
    return {detail["label"]: detail["text"] for detail in finding["details"]}


def test_garbage_times_zero_shows_with_the_fill_that_is_a_nan(gilroy, with_leaks, any_python):
    run = with_leaks("ctx.output('sum', leaks.scales_by_zero(0.0))", parts="fills", python=any_python)
    finding = run.only("mismatch")
    assert finding["unwritten"] == {"size": 96, "area": "new"}
    assert (finding["culprit"]["function"], finding["python"]["line"], finding["hits"]) == (
        "scales_by_zero",
        5,
        1,
    )
    assert gilroy.results_of("replay", run.folder / finding["folder"]).summary["replay"]["exact"]
    assert (
        gilroy.run("--trials", 5, run.folder / finding["folder"] / "scenario.yaml", python=any_python).only(
            "mismatch"
        )["hits"]
        == 5
    )


@pytest.mark.parametrize(("call", "area"), [("reads_past_end(1)", "beyond"), ("reads_freed(0)", "freed")])
def test_read_outside_a_block_names_the_reader(with_leaks, either_watch, call, area):
    finding = with_leaks(f"ctx.output('sum', leaks.{call})", parts="fills").only("mismatch")
    assert (finding["unwritten"], finding["culprit"]["function"]) == ({"size": 96, "area": area}, "add_up")
    assert "from make_ones" in finding["title"]
    assert details(finding).get("freed by") == ("reads_freed, at work.py:5" if area == "freed" else None)


def test_block_that_pythons_realloc_left_behind_is_filled(with_leaks):
    lines = [
        "data = bytearray(b'1' * 5000); at = ctypes.addressof(ctypes.c_char.from_buffer(data))",
        "data += bytes(9000)",
        "ctx.output('stale', ctypes.string_at(at + 100, 8))",
    ]
    finding = with_leaks(*lines, prelude="import ctypes", parts="fills").only("mismatch")
    assert finding["unwritten"]["area"] == "freed" and "from work.py:5" in finding["title"]
    assert details(finding)["freed by"].endswith("at work.py:6")


def test_library_that_calls_empty_through_the_interpreter_is_blamed(with_leaks):
    line = "ctx.output('values', leaks.calls_with_eight(numpy.empty))"
    finding = with_leaks(line, prelude="import numpy", parts="fills").only("mismatch")
    assert finding["title"].endswith("a block of 64 bytes from calls_with_eight")


@pytest.mark.parametrize(
    "call", ["peeks_past_end(0)", "reads_past_end(0)", "wraps(__import__('os').urandom(9))"]
)
def test_harmless_over_read_and_random_output_give_no_finding(with_leaks, call):
    with_leaks(f"ctx.output('sum', leaks.{call})", parts="fills").assert_clean()


def test_workloads_own_empty_is_said_to_be_that(with_leaks):
    lines = [
        "whole = numpy.empty(8); whole[:] = 1; del whole",
        "values = numpy.empty(8); values[:7] = 1",
        "ctx.output('values', values)",
    ]
    finding = with_leaks(*lines, prelude="import numpy", parts="fills").only("mismatch")
    assert finding["title"].endswith("a block of 64 bytes from the workload's own empty() at work.py:6")


def test_block_that_python_code_takes_from_malloc_has_its_line(with_leaks):
    prelude = "import ctypes; libc = ctypes.PyDLL(None); libc.malloc.restype = ctypes.c_void_p"
    lines = [
        "block = libc.malloc(64)",
        "ctypes.memset(block, 1, 61)",
        "ctx.output('padded', ctypes.string_at(block, 64))",
    ]
    finding = with_leaks(*lines, prelude=prelude, parts="fills").only("mismatch")
    assert (finding["unwritten"]["size"], finding["python"]["line"], finding["culprit"]) == (64, 5, None)
    assert int(details(finding)["offset"]) >= 61


def test_mismatch_of_any_scenario_is_tried_with_fills_and_keeps_its_old_title_for_expect(with_leaks):
    run = with_leaks(
        "ctx.output('sum', leaks.scales_by_zero(1.0))",
        memory_checks=True,
        trials=1,
        expect={"title": "differs from a fresh"},
    )
    assert run.status == 0, run.text
    assert run.only("mismatch")["unwritten"]["size"] == 96


def test_block_too_large_to_fill_is_unchecked(with_leaks):
    run = with_leaks(f"leaks.loses_block({limits.MAX_FILLED_BYTES + 1})", fill=255)
    assert run.left_unchecked("of a block were filled")


def test_stray_write_names_the_buffer_and_the_writer(with_leaks, either_watch):
    setup = "ctx.state.update(calls=bytearray(1), inputs=[bytearray(9), bytearray(9)])"
    lines = [
        "ctx.state['calls'][0] ^= 1",
        "ctx.output('first', leaks.overwrites_input(ctx.state['inputs'][1]))",
    ]
    finding = with_leaks(*lines, setup=setup, trials=1, steps=3).only("mismatch")
    assert finding["title"].endswith('since overwrites_input writes to ctx.state["inputs"][1]')
    assert finding["culprit"]["function"] == "overwrites_input"


def test_buffer_that_changes_harmlessly_is_not_blamed(with_leaks):
    lines = ["ctx.state['calls'][0] ^= 1", "ctx.output('step', ctx.iteration)"]
    finding = with_leaks(*lines, setup="ctx.state['calls'] = bytearray(1)", trials=1, steps=3).only(
        "mismatch"
    )
    assert "changed" not in details(finding)


def test_buffer_too_large_to_copy_is_not_named(with_leaks):
    setup = f"ctx.state['input'] = __import__('mmap').mmap(-1, {limits.MAX_COPIED_BUFFERS + 1}, flags=2)"
    run = with_leaks(
        "ctx.output('first', leaks.overwrites_input(ctx.state['input']))", setup=setup, trials=1, steps=3
    )
    assert "changed" not in details(run.only("mismatch"))


def test_spare_room_of_a_block_survives_realloc(with_leaks):
    with_leaks("ctx.output('sum', leaks.uses_spare_room(0))", parts="fills").assert_clean()


def test_what_the_import_draws_is_the_same_with_either_fill(with_leaks):
    run = with_leaks("ctx.output('drawn', DRAWN)", prelude="import os; DRAWN = os.urandom(9)", parts="fills")
    run.assert_clean()
    assert not run.left_unchecked("with the same fill")


@pytest.mark.parametrize("keys", [{"fill": 255}, {"audit": "steps"}])
def test_duration_ends_a_run_of_fills_or_audits(with_leaks, keys):
    with_leaks("ctx.output('sum', 1)", arguments=["--duration", "1s"], **keys).assert_clean()
