"""`gilroy inspect` on cores: crashes, cores that were asked for, and files that can't be used."""

import os
import signal
import subprocess
import sys

import pytest
from inspected import FIRST_LINE, functions, threads, waits
from test_schema import faults_in

INVERSION = "held.invert(ord('m'), ord('m'))"
HANDLERS = pytest.mark.parametrize("options", [[], ["-X", "faulthandler"]], ids=["bare", "faulthandler"])


def test_crash_in_the_c_api_without_the_gil_is_a_violation(bystander, any_python):
    run = bystander.inspect(bystander.crashed("free.use_api()", any_python))
    finding = run.only("gil-violation")
    assert finding["title"] == "use_api calls PyObject_Repr without the GIL"
    assert {"label": "GIL", "text": "this thread had released it"} in finding["details"]
    assert (run.status, finding["inspected"], finding["python"]["line"]) == (1, "core", FIRST_LINE)
    assert faults_in(run.folder) == []


def test_same_crash_with_the_gil_is_a_crash(bystander, any_python):
    finding = bystander.inspect(bystander.crashed("held.use_api()", any_python)).only("crash")
    assert finding["title"] == "segmentation fault in use_api"


@HANDLERS
@pytest.mark.parametrize(
    ("text", "title", "address"),
    [
        ("start(free.write_to, 16).join()", "segmentation fault in write_to", "0x10"),
        ("held.jump_nowhere()", "segmentation fault in jump_nowhere", "0x0"),
        ("held.fail_assertion(0)", "fail_assertion fails the assertion `count > 0' failed.", None),
    ],
)
def test_kernels_core_names_the_crash(bystander, options, text, title, address):
    core = bystander.kernel_core(bystander.start(text, options=options))
    finding = bystander.inspect(core).only("crash")
    assert (finding["title"], finding.get("address")) == (title, address)
    assert finding["title"].count(finding["culprit"]["function"]) == 1


@HANDLERS
def test_stack_overflow_is_named(bystander, options):
    core = bystander.kernel_core(bystander.start("held.recur(0)", options=options))
    assert bystander.inspect(core).only("crash")["title"] == "stack overflow in recur"


@HANDLERS
def test_core_that_was_asked_for_with_a_signal_shows_the_deadlock(bystander, options):
    process = bystander.start(INVERSION, options=options)
    live = bystander.finding_in(process).only("deadlock")
    process.send_signal(signal.SIGABRT)
    run = bystander.inspect(bystander.kernel_core(process))
    assert (run.only("deadlock")["id"], run.only("deadlock")["cycle"]) == (live["id"], live["cycle"])
    assert "SIGABRT, which was sent to the process and is no crash" in run.text


@HANDLERS
def test_core_of_a_healthy_process_has_no_finding(bystander, options):
    process = bystander.start("start(queue.Queue().get), sys.stdin.read()", options=options)
    bystander.settled(process, "waits in read", "waits for a condition variable")
    process.send_signal(signal.SIGABRT)
    run = bystander.inspect(bystander.kernel_core(process))
    run.assert_clean()
    assert functions(threads(run)[1]["python_stack"])[:2] == ["wait", "get"]


def test_core_does_not_say_that_no_signal_can_release_a_lock(bystander):
    process = bystander.start("gate = threading.Lock(); gate.acquire(); gate.acquire()")
    bystander.finding_in(process)
    run = bystander.inspect(bystander.gcore(process))
    run.assert_clean()
    assert run.left_unchecked("only a signal can wake one")


def test_library_that_has_changed_or_gone_is_listed(bystander, gilroy, compile_native):
    copy = gilroy.folder / "copy.so"
    copy.write_bytes(bystander.library.read_bytes())
    bystander.library = copy
    process = bystander.start(INVERSION)
    bystander.finding_in(process)
    core = bystander.gcore(process)
    copy.unlink()
    assert bystander.inspect(core).left_unchecked("copy.so is missing or unreadable")
    copy.write_bytes((compile_native("host.c") / "host.so").read_bytes())
    run = bystander.inspect(core)
    assert run.left_unchecked("copy.so has changed since it was loaded")
    assert waits(run.only("deadlock")) == ["a mutex", "the GIL"]
    assert run.only("deadlock")["culprit"]["function"] is None


def refusal(gilroy, path):
    done = gilroy("inspect", path)
    assert not (gilroy.folder / "results").exists()
    return done.returncode, done.stderr


def test_core_whose_interpreter_has_gone_or_that_is_cut_short_is_refused(bystander, gilroy):
    core = bystander.crashed("held.write_to(0)")
    whole = core.read_bytes()
    core.write_bytes(whole.replace(b"/libpython3", b"/libpython9").replace(b"/bin/python", b"/nib/python"))
    status, message = refusal(gilroy, core)
    assert (status, "which is missing or unreadable" in message) == (125, True), message
    for size in (100, 5000, len(whole) // 2):
        core.write_bytes(whole[:size])
        status, message = refusal(gilroy, core)
        assert (status, "is truncated" in message) == (2, True), message


def test_what_is_no_core_of_python_is_refused(bystander, gilroy):
    os.mkfifo(gilroy.folder / "pipe")
    bystander.gdb("-ex", "starti", "-ex", "gcore other-core", subprocess.getoutput("command -v cat"))
    for path, words in [
        ("absent", "No such file"),
        ("pipe", "is not a core file"),
        (".", "is not a core file"),
        (gilroy.write("empty", ""), "is not a core file"),
        (sys.executable, "is not a core file"),
        ("other-core", "has no CPython"),
    ]:
        status, message = refusal(gilroy, path)
        assert (status, words in message) == (2, True), message
