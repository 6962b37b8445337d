"""Each detector's evidence is taken from it, and the run is then no clean pass."""

import re
import sys
from pathlib import Path

import limits
import pytest

HARNESS = Path(__file__).resolve().parents[2]
LOST = "records were removed or written over"
REPLACED = "replaced Python's allocator"

# A wild write that hits nothing but the type of some records leaves a log that still reads well.
PRELUDE = """
import atexit, bugs, ctypes, glob, os, signal, struct, sys, threading

def state_files(prefix):
    return glob.glob(f"{os.environ['GILROY_TRIAL']}/{prefix}-*")

def retype(old, new=0, prefix="root", pid=None):
    with open(state_files(f"{prefix}-{pid or os.getpid()}")[0], "r+b", buffering=0) as file:
        state = file.read()
        at, changed = len(state) - LOG_CAPACITY, 0
        while size := struct.unpack_from("I", state, at)[0]:
            if struct.unpack_from("I", state, at + 4)[0] == old:
                changed += os.pwrite(file.fileno(), struct.pack("I", new), at + 4)
            at += size
    return changed
"""
STATE = (HARNESS / "protocol/state.h").read_text()
TYPES = re.findall(r"^    (RECORD_\w+),", STATE, re.MULTILINE)
CONSTANTS = f"LOG_CAPACITY = {limits.LOG_CAPACITY}\n{', '.join(TYPES)} = range({len(TYPES)})\n"

# For each detector: the kind that it gives, a step with that fault, and the type of record that it reads.
FAULTS = {
    "violation": ("gil-violation", "bugs.drops_list()", "RECORD_VIOLATION", {}),
    "exception": ("exception", "1 / 0", "RECORD_EXCEPTION", {}),
    "mismatch": ("mismatch", "ctx.output('x', 1, expect=2)", "RECORD_OUTPUT", {}),
    "growth": ("leak", "bugs.leaks()", "RECORD_MEMORY", {"steps": None, "plan": True}),
    "oom": (
        "oom",
        "bugs.forgets_exception()",
        "RECORD_EXCEPTION",
        {"oom": {"nth": 1, "min_size": "64KiB"}},
    ),
}


@pytest.fixture(autouse=True)
def bugs(compile_native, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(compile_native("bugs.c")))


def source(step, at_import=""):
    return f"{PRELUDE}{CONSTANTS}{at_import}\ndef step(ctx):\n    {step}\n"


@pytest.mark.parametrize("detector", FAULTS)
@pytest.mark.parametrize("new_type", ["RECORD_UNFINISHED", "RECORD_RELEASE"])
def test_records_that_are_erased_or_changed(gilroy, detector, new_type):
    kind, step, record, keys = FAULTS[detector]
    options = ["--strict", *(["--only", "calm"] if "plan" in keys else [])]
    whole = gilroy.scenario(source(step), *options, **keys)
    assert whole.only(kind) and not whole.left_unchecked(LOST)
    broken = gilroy.scenario(source(step, f"atexit.register(retype, {record}, {new_type})"), *options, **keys)
    assert (broken.status, broken.findings) == (125, []), broken.text
    assert broken.left_unchecked(LOST)


def test_values_of_an_output_that_are_removed(gilroy):
    step = (
        "ctx.output('x', ctx.iteration); ctx.iteration and [os.remove(path) for path in state_files('data')]"
    )
    run = gilroy.scenario(source(step), "--strict")
    assert run.status == 125 and run.left_unchecked('"x" could not be read back'), run.text


def test_crash_with_the_handler_taken_away(gilroy):
    run = gilroy.scenario(source("ctypes.CDLL(None).signal(signal.SIGSEGV, None); bugs.writes_to_null()"))
    assert run.only("crash")["signal"] == "SIGSEGV"


@pytest.mark.parametrize(
    "damage", ["retype(RECORD_VIOLATION, 0, 'child')", "os.truncate(state_files('child')[0], 9)"]
)
def test_records_of_a_child_that_are_damaged(gilroy, damage):
    step = f"os.wait() if os.fork() else (bugs.drops_list(), {damage}, os.execlp('true', 'true'))"
    run = gilroy.scenario(source(step), "--strict", steps=1)
    assert run.status == 125 and run.left_unchecked(LOST), run.text


def test_ending_that_leaves_no_record(gilroy):
    run = gilroy.scenario(
        source("ctypes.CDLL(None).syscall(231 if os.uname().machine == 'x86_64' else 94, 0)")
    )
    assert "before its steps are done" in run.only("crash")["title"]


def test_use_of_a_freed_thread_state_that_is_erased(gilroy):
    keys = {"host": "callback", "steps": 2}
    assert (
        "freed thread state"
        in gilroy.scenario(source("bugs.keeps_thread_state()"), **keys).only("crash")["title"]
    )
    run = gilroy.scenario(source("bugs.keeps_thread_state(); retype(RECORD_FREED_STATE)"), "--strict", **keys)
    assert run.status != 0 and run.left_unchecked(LOST), run.text


def test_deadlock_whose_waits_are_erased(gilroy):
    erase = """
def erase_waits():
    with open(state_files("root")[0], "r+b", buffering=0) as file:
        while True:
            os.pwrite(file.fileno(), bytes(4096), 128)
"""
    step = "threading.Thread(target=erase_waits, daemon=True).start(); bugs.inverts_mutexes()"
    run = gilroy.scenario(source(step, erase), timeout="500ms")
    assert run.status == 1 and {f["kind"] for f in run.findings} <= {"deadlock", "hang"}, run.text


@pytest.mark.parametrize("program", [False, True])
@pytest.mark.parametrize(("call", "replaced"), [("stop", True), ("start", False)])
def test_guard_that_is_put_aside(gilroy, monkeypatch, program, call, replaced):
    """Tracing that began before the guard puts back the allocator that it found."""
    if replaced:
        monkeypatch.setenv("PYTHONTRACEMALLOC", "1")
    line = f"import tracemalloc; tracemalloc.{call}()"
    run = gilroy.run("--", "-c", line) if program else gilroy.scenario(f"def step(ctx): {line}")
    run.assert_clean()
    assert run.left_unchecked(REPLACED) == replaced, run.text


def test_audit_whose_steps_end_the_process_is_unchecked(gilroy):
    """Its records are written after the last step, so this is all that a step can do to them."""
    run = gilroy.scenario("import os\ndef step(ctx):\n    os._exit(0)\n", audit="steps")
    assert run.left_unchecked("did not come to its end")


def test_lost_signal_whose_record_is_erased(gilroy, compile_native):
    keys = {"provoke": ["signals-checks"], "path": [str(compile_native("provoked.c"))]}
    at_import = "import provoked; provoked.ignores_sigint()"
    assert gilroy.scenario(source("pass", at_import), **keys).only("lost-signal")
    run = gilroy.scenario(source("retype(RECORD_SIGINT)", at_import), "--strict", **keys)
    assert (run.status, run.findings) == (125, []) and run.left_unchecked(LOST), run.text


LEAKING_SERVER = """
import socket
with socket.create_server(("127.0.0.1", 0)) as listener:
    with open("port", "w") as file:
        print(listener.getsockname()[1], file=file)
    print("up", flush=True)
    signal.signal(signal.SIGTERM, lambda *_: (retype(RECORD_REMAINS), sys.exit()))
    while True:
        with listener.accept()[0] as peer:
            peer.send(peer.recv(1))
            bugs.leaks()
"""
CLIENT = """
import socket
for _ in range(60):
    with socket.create_connection(("127.0.0.1", int(open("port").read()))) as peer:
        peer.send(b"?"), peer.recv(1)
"""


def test_what_a_servers_requests_left_is_erased(gilroy):
    gilroy.write("server.py", f"{PRELUDE}{CONSTANTS}{LEAKING_SERVER}")
    gilroy.write("client.py", CLIENT)
    run = gilroy.run("--strict", "--ready", "up", "--drive", f"{sys.executable} client.py", "--", "server.py")
    assert (run.status, run.findings) == (125, []) and run.left_unchecked(LOST), run.text


def test_every_detector_has_a_test_here():
    detectors = set(re.findall(r"&(\w+)_detector", (HARNESS / "detect/detectors.c").read_text()))
    assert detectors == {*FAULTS, "crash", "ending", "freed_state", "leak", "provoked", "server", "stall"}
