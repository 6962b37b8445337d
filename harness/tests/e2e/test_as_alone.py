"""An unchanged program behaves as it does alone, and no trial leaves anything behind."""

import os
import pty
import signal
import socket
import subprocess
import sys
from pathlib import Path

import limits
import pytest

FORKS = """
    import os, sys, threading, warnings
    done = threading.Event()
    if sys.argv[1:]:
        threading.Thread(target=done.wait).start()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        if os.fork() == 0:
            os._exit(0)
        os.wait()
    done.set()
    print("warnings:", len(caught))
"""
LOOKS_AROUND = """
    import os, signal, sys, threading
    print(sys.argv, sys.path, sys.flags, threading.active_count(), len(sys._current_frames()),
          sorted(os.listdir("/proc/self/fd")), signal.pthread_sigmask(signal.SIG_BLOCK, []), os.getcwd())
"""
# What LLVM's OpenMP does as it starts, and in each forked child.
REGISTERS = """
    import os, sys
    def register():
        path = f"/dev/shm/__KMP_REGISTERED_LIB_{os.getpid()}_{os.getuid()}"
        with open(os.environ["MADE"], "a") as made:
            print(path, file=made)
        open(path, "w").close()
    register()
    os.register_at_fork(after_in_child=register)
"""


def alone(python, *arguments, **options):
    return subprocess.check_output([python, *arguments], text=True, stdin=subprocess.DEVNULL, **options)


@pytest.mark.parametrize("arguments", [[], ["threaded"]], ids=["one thread", "two threads"])
def test_fork_warns_only_of_the_programs_own_threads(gilroy, any_python, arguments):
    program = gilroy.write("forks.py", FORKS)
    run = gilroy.run("--", program, *arguments, python=any_python)
    run.assert_clean()
    assert alone(any_python, program, *arguments) in run.text


def test_program_sees_the_same_interpreter_threads_and_descriptors(gilroy):
    program = gilroy.write("looks.py", LOOKS_AROUND)
    assert alone(sys.executable, program, "x", cwd=gilroy.folder) in gilroy.run("--", program, "x").text


def reads(gilroy, expression, expected, *options, **streams):
    program = gilroy.write("reads.py", f"import os, sys\nassert {expression} == {expected}\n")
    run = gilroy.run("--trials", 3, *options, "--", program, **streams)
    run.assert_clean()
    assert run.scenario["trials"] == 3


@pytest.mark.parametrize("jobs", [1, 3])
def test_each_trial_reads_the_whole_pipe(gilroy, jobs):
    text = "''.join(map(str, range(400000)))"
    reads(gilroy, "sys.stdin.read()", text, "--jobs", jobs, input="".join(map(str, range(400000))))


def test_each_trial_reads_a_file_from_where_it_stood(gilroy):
    with gilroy.write("input.txt", "skip|mine|rest").open("rb", buffering=0) as file:
        file.seek(5)
        reads(gilroy, "(sys.stdin.seekable(), os.read(0, 5))", (True, b"mine|"), "--jobs", 2, stdin=file)
        assert file.read() == b"rest"


@pytest.mark.parametrize(
    "make", [os.pipe, lambda: [end.detach() for end in socket.socketpair()]], ids=["pipe", "socket"]
)
def test_open_stream_loses_only_what_was_read(gilroy, make):
    theirs, ours = make()
    os.write(ours, b"mine|rest")
    reads(gilroy, "os.read(0, 5)", b"mine|", stdin=theirs)
    os.close(ours)
    assert os.read(theirs, 100) == b"rest"
    os.close(theirs)


def test_endless_pipe_is_read_no_further_than_needed(gilroy):
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
        reads(gilroy, "input()", "'y'", stdin=endless.stdout)
        endless.kill()


def test_input_too_long_to_keep_is_not_given_in_part(gilroy):
    program = gilroy.write("drains.py", "import os\nwhile os.read(0, 1 << 20):\n    pass\n")
    with subprocess.Popen(
        ["head", "-c", str(limits.MAX_INPUT_BYTES + 1), "/dev/zero"], stdout=subprocess.PIPE
    ) as source:
        run = gilroy.run("--trials", 2, "--", program, stdin=source.stdout)
    assert (run.status, run.scenario["trials"], "use a file" in run.text) == (125, 1, True), run.text


def test_terminal_goes_to_the_first_trial_and_keeps_no_other_waiting(gilroy):
    ours, theirs = pty.openpty()
    os.write(ours, b"typed\n")
    program = gilroy.write("asks.py", "import sys\nprint(sys.stdin.isatty(), sys.stdin.readline())\n")
    run = gilroy.run("--trials", 2, "--", program, stdin=theirs)
    os.close(ours)
    os.close(theirs)
    run.assert_clean()
    assert "True typed" in run.text


def test_prompt_in_a_trial_without_the_terminal_is_unchecked_and_clears_nothing(gilroy):
    ours, theirs = pty.openpty()
    os.write(ours, b"typed\n")
    run = gilroy.run("--trials", 2, "--", gilroy.write("asks.py", "int(input())\n"), stdin=theirs)
    found = run.only("exception")
    again = gilroy("replay", run.folder / found["folder"], "--trials", 2, stdin=theirs)
    os.close(ours)
    os.close(theirs)
    assert "ValueError" in found["title"] and run.left_unchecked("first trial has the terminal")
    assert (again.returncode, "has the terminal" in again.stdout + again.stderr) == (125, True)


@pytest.fixture
def left_behind(gilroy, monkeypatch):
    made = gilroy.write("made.txt", "")
    monkeypatch.setenv("MADE", str(made))
    gilroy.write("openmp.py", REGISTERS)

    def remaining(least):
        paths = made.read_text().split()
        assert len(paths) >= least
        return [path for path in paths if Path(path).exists()]

    yield remaining
    for path in remaining(0):
        Path(path).unlink()


@pytest.mark.parametrize(
    "step",
    [
        "pass",
        "os.abort()",
        "os.kill(os.getpid(), 9)",
        "os.wait() if os.fork() else os._exit(0)",
        "os.fork() or signal.pause()",
    ],
)
def test_openmp_registrations_of_trials_alone_are_removed(gilroy, left_behind, step):
    with subprocess.Popen(["true"]) as stranger:
        foreign = Path(f"/dev/shm/__KMP_REGISTERED_LIB_{stranger.pid}_{os.getuid()}")
    foreign.touch()
    gilroy.scenario(f"import openmp, os, signal\ndef step(ctx):\n    {step}\n", trials=3, steps=1)
    foreign.unlink()
    assert left_behind(3) == []


def test_openmp_registration_is_removed_when_gilroy_is_stopped(gilroy, left_behind):
    gilroy.write("waits.py", "import openmp, signal\nprint('ready')\nsignal.pause()\n")
    command = [gilroy.path, "run", "--python", sys.executable, "--", "waits.py"]
    with subprocess.Popen(
        command, cwd=gilroy.folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    ) as run:
        assert b"ready\n" in iter(run.stdout.readline, b"")
        run.send_signal(signal.SIGTERM)
    assert left_behind(1) == []
