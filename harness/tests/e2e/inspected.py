"""Plain Python processes, with no gilroy in them, for `gilroy inspect` to look at."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

PATIENCE = 60

# `held` calls keep the GIL and `free` ones let go of it. Yama lets only an ancestor trace without the prctl.
PRELUDE = """\
import ctypes, os, queue, signal, sys, threading, time
ctypes.CDLL(None).prctl(0x59616d61, ctypes.c_ulong(-1), 0, 0, 0)
held, free = ctypes.PyDLL(sys.argv[1]), ctypes.CDLL(sys.argv[1])
def start(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread
print(flush=True)
"""
FIRST_LINE = PRELUDE.count("\n") + 1


def ask(python, expression):
    code = f"import sys, sysconfig; print(repr({expression}))"
    return eval(subprocess.check_output([python, "-c", code], text=True))


def with_gil(python):
    """The options that give it one."""
    return ["-X", "gil=1"] if ask(python, "sysconfig.get_config_var('Py_GIL_DISABLED')") else []


def threads(run):
    return run.scenario["inspection"]["threads"]


def doing(run):
    return [thread["doing"] for thread in threads(run)]


def functions(frames):
    return [frame["function"] for frame in frames]


def waits(finding):
    """What each thread of a true cycle waits for."""
    cycle = finding["cycle"]
    assert [wait["held_by"] for wait in cycle] == [wait["thread"] for wait in cycle[1:] + cycle[:1]], cycle
    return sorted(wait["waits_for"] for wait in cycle)


def until(look, is_ready):
    deadline = time.monotonic() + PATIENCE
    while not is_ready(seen := look()):
        assert time.monotonic() < deadline, getattr(seen, "text", seen)
    return seen


def allow_cores():
    most = resource.getrlimit(resource.RLIMIT_CORE)[1]
    resource.setrlimit(resource.RLIMIT_CORE, (most, most))


class Bystander:
    """Starts programs, and ends them when the test is over."""

    def __init__(self, gilroy, library):
        self.gilroy, self.library, self.processes = gilroy, library, []

    def command(self, text, python, options=()):
        program = self.gilroy.write("program.py", PRELUDE + textwrap.dedent(text).lstrip("\n"))
        return [python, "-S", *options, program, self.library]

    def start(self, text, python=sys.executable, options=(), launcher=()):
        process = subprocess.Popen(
            [*launcher, *self.command(text, python, options)],
            cwd=self.gilroy.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=allow_cores,  # noqa: PLW1509
        )
        self.processes.append(process)
        assert process.stdout.readline() == "\n"
        return process

    def inspect(self, target):
        return self.gilroy.results_of("inspect", getattr(target, "pid", target))

    def finding_in(self, process):
        return until(lambda: self.inspect(process), lambda run: run.findings)

    def settled(self, process, *expected):
        """Looks until the threads do just these things. No look may have a finding."""

        def is_ready(run):
            run.assert_clean()
            found = doing(run)
            return len(found) == len(expected) and all(map(str.startswith, found, expected))

        return until(lambda: self.inspect(process), is_ready)

    def gcore(self, process):
        core = self.gilroy.folder / f"gdb-core-{process.pid}"
        self.gdb("-p", str(process.pid), "-ex", f"gcore {core}")
        return core

    def gdb(self, *arguments):
        command = ["gdb", "-nx", "-batch", "--readnever", "-iex", "set auto-load off", *arguments]
        subprocess.run(command, capture_output=True, check=True, timeout=PATIENCE, cwd=self.gilroy.folder)

    def kernel_core(self, process):
        """That of a process which is dying."""
        pattern = Path("/proc/sys/kernel/core_pattern").read_text()
        if not pattern.startswith("core") or not resource.getrlimit(resource.RLIMIT_CORE)[1]:
            pytest.skip("the kernel does not write cores to the working directory here")
        assert process.wait(PATIENCE) < 0
        (core,) = self.gilroy.folder.glob("core*")
        return core

    def crashed(self, text, python=sys.executable):
        """A core that gdb writes at the fatal signal, which works wherever the kernel sends its own."""
        core = self.gilroy.folder / "gdb-core"
        self.gdb("-ex", "run", "-ex", f"gcore {core}", "--args", *self.command(text, python))
        return core

    def end(self):
        for process in self.processes:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.communicate()
        for core in self.gilroy.folder.glob("*core*"):
            shutil.rmtree(core) if core.is_dir() else core.unlink()
