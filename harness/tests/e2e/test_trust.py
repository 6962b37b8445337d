"""Whatever a trial or the machine does, gilroy survives, says what happened, and leaves nothing behind."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path
from xml.etree import ElementTree

import pytest

KILLS = int(os.environ.get("GILROY_TEST_KILLS", "25"))
MARK = "GILROY_TEST_MARK"
PATIENCE = 60
NOBODY = 65534

PRELUDE = """
import ctypes, glob, os, random, signal, sys, time

def state_file():
    return glob.glob(f"{os.environ['GILROY_TRIAL']}/root-{os.getpid()}-*")[0]

def daemonise():
    ready, tell = os.pipe()
    if os.fork() == 0:
        os.setsid()
        if os.fork() == 0:
            signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
            os.write(tell, str(os.getpid()).encode())
            os.closerange(0, 1024)
            time.sleep(600)
        os._exit(0)
    os.wait()
    return int(os.read(ready, 32))
"""


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.005)
    return condition()


class Traces:
    """The processes and temporary folders of one test's runs, found by a variable that they inherit."""

    def __init__(self, scratch):
        self.mark = uuid.uuid4().hex
        self.scratch = scratch

    def processes(self):
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            try:
                if f"{MARK}={self.mark}".encode() in (folder / "environ").read_bytes():
                    found[int(folder.name)] = (folder / "cmdline").read_bytes()
            except OSError:
                pass
        return found

    def assert_none_left(self):
        assert wait_until(lambda: not self.processes()), self.processes()
        assert list(self.scratch.iterdir()) == []


@pytest.fixture(autouse=True)
def traces(monkeypatch, tmp_path_factory):
    traces = Traces(tmp_path_factory.mktemp("scratch"))
    monkeypatch.setenv(MARK, traces.mark)
    monkeypatch.setenv("TMPDIR", str(traces.scratch))
    yield traces
    try:
        traces.assert_none_left()
    finally:
        for pid in traces.processes():
            os.kill(pid, signal.SIGKILL)


def workload(*lines):
    return PRELUDE + "\ndef step(ctx):\n" + "".join(f"    {line}\n" for line in lines)


def misbehave(gilroy, *lines, **keys):
    """Runs three trials: the first in a new process, and the others forked."""
    run = gilroy.scenario(workload(*lines), **{"trials": 3, "steps": 1, **keys})
    assert run.summary["complete"] and run.scenario["trials"] == keys.get("trials", 3), run.text
    return run


def command(gilroy, *arguments):
    return [str(word) for word in (gilroy.path, "run", "--python", sys.executable, "--seed", 1, *arguments)]


def start(gilroy, *arguments):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(
        command(gilroy, *arguments), cwd=gilroy.folder, text=True, start_new_session=True, **pipes
    )


def stored_files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def assert_whole(out):
    """Returns the summary, or None where there is none yet."""
    for path in out.glob("findings/*"):
        assert json.loads((path / "finding.json").read_text())["finding"]["id"] in path.name
        assert "workload:" in (path / "scenario.yaml").read_text()
        assert (path / "workload/work.py").read_text().startswith(PRELUDE)
    if (out / "junit.xml").exists():
        ElementTree.parse(out / "junit.xml")
    if (out / "report.html").exists():
        assert (out / "report.html").read_text().rstrip().endswith("</html>")
    if not (out / "summary.json").exists():
        return None
    summary = json.loads((out / "summary.json").read_text())
    for finding in (f for scenario in summary["scenarios"] for f in scenario["findings"]):
        assert "folder" not in finding or (out / finding["folder"] / "finding.json").exists()
    return summary


@pytest.mark.parametrize("filling", ["b'\\xff' * size", "bytes(size)", "os.urandom(size)"])
def test_scribbling_over_the_shared_state_is_a_crash_that_says_so(gilroy, filling):
    run = misbehave(
        gilroy,
        "size = 200_000",
        f"os.pwrite(os.open(state_file(), os.O_WRONLY), {filling}, 0)",
        "os._exit(0)",
    )
    assert "shared memory" in run.only("crash")["title"]
    assert run.findings[0]["hits"] == 3


def test_scattered_wild_writes_never_bring_down_the_supervisor(gilroy):
    run = misbehave(
        gilroy,
        "ctx.output('value', b'steady')",
        "fd, chance = os.open(state_file(), os.O_WRONLY), random.Random(ctx.seed)",
        "for base, span in chance.sample([(0, 64), (64, 300), (81984, 3000)], 2):",
        "    os.pwrite(fd, bytes([chance.randrange(256)]), base + chance.randrange(span))",
        trials=60,
        timeout="5s",
    )
    assert any("shared memory" in finding["title"] for finding in run.findings), run.text
    assert run.status == 1


@pytest.mark.parametrize("size", [0, 100])
def test_truncating_the_shared_state_is_a_crash(gilroy, size):
    run = misbehave(gilroy, f"os.truncate(state_file(), {size})", "ctx.output('value', 1)")
    assert run.only("crash")["hits"] == 3


def test_removing_the_trials_folder_does_not_end_the_run_and_is_not_clean(gilroy):
    run = misbehave(gilroy, "import shutil", "shutil.rmtree(os.environ['GILROY_TRIAL'])")
    assert run.left_unchecked("records were removed or written over"), run.text


def test_a_flood_of_output_keeps_only_its_end(gilroy):
    run = misbehave(
        gilroy,
        "for _ in range(100): os.write(1, b'\\x1b[2J\\xff' * 200_000)",
        "print('last words')",
        "os.abort()",
    )
    assert "last words" in run.only("crash")["output"]
    assert sum(path.stat().st_size for path in stored_files(run.folder)) < 1 << 20
    assert len(run.text) < 20_000 and "\x1b" not in run.text


def test_an_endless_flood_is_a_hang(gilroy):
    run = misbehave(gilroy, "while True: os.write(2, b'x' * 65536)", timeout="200ms", trials=2)
    assert run.only("hang")["python"]["function"] == "step"


def test_closing_every_descriptor_is_harmless(gilroy):
    misbehave(gilroy, "os.closerange(0, 4096)", "ctx.output('value', 1)").assert_clean()


def test_a_crash_after_closing_every_descriptor_keeps_its_stack(gilroy):
    finding = misbehave(gilroy, "os.closerange(0, 4096)", "ctypes.string_at(8)").only("crash")
    assert (finding["signal"], finding["hits"]) == ("SIGSEGV", 3)


def test_children_and_daemons_end_with_the_run(gilroy, traces):
    misbehave(gilroy, "daemonise()", "if os.fork() == 0: time.sleep(600)").assert_clean()
    assert traces.processes() == {}


def test_daemons_do_not_pile_up_from_trial_to_trial(gilroy):
    misbehave(
        gilroy,
        "earlier = open('daemons').read().split() if os.path.exists('daemons') else []",
        "assert sum(os.path.exists(f'/proc/{pid}') for pid in earlier) < 10",
        "print(daemonise(), file=open('daemons', 'a'))",
        trials=30,
    ).assert_clean()


def test_daemons_of_the_import_serve_every_forked_trial(gilroy):
    source = workload("print(sum(os.path.exists(f'/proc/{pid}') for pid in ours), file=open('alive', 'a'))")
    source += "ours = [daemonise() for _ in range(20)]\n"
    gilroy.scenario(source, trials=8, steps=1).assert_clean()
    assert (gilroy.folder / "alive").read_text().split() == ["20"] * 8


def test_a_trial_that_ignores_every_signal_is_still_ended(gilroy):
    run = misbehave(
        gilroy,
        "for number in range(1, 65): ctypes.CDLL(None).signal(number, ctypes.c_void_p(1))",
        "while True: pass",
        timeout="200ms",
        trials=2,
    )
    assert run.only("hang")["hits"] == 2


def test_a_trial_that_stops_itself_is_a_hang_that_says_so(gilroy):
    run = misbehave(gilroy, "while True: os.kill(os.getpid(), signal.SIGSTOP)", timeout="200ms", trials=2)
    assert run.only("hang")["hits"] == 2
    assert "stopped" in run.text


def test_a_trial_that_stops_its_parent_does_not_stall_the_run(gilroy):
    misbehave(gilroy, "os.kill(os.getppid(), signal.SIGSTOP)").assert_clean()


@pytest.mark.parametrize("victim", ["os.getppid()", "0"], ids=["parent", "group"])
def test_a_trial_that_kills_its_parent_or_group_is_a_crash_and_leaves_no_daemon(gilroy, traces, victim):
    run = misbehave(gilroy, "daemonise()", f"os.kill({victim}, signal.SIGKILL)", "time.sleep(600)")
    assert (run.only("crash")["signal"], run.findings[0]["hits"]) == ("SIGKILL", 3)
    assert traces.processes() == {}


EAT = "hoard = [b'x' * (1 << 20) for _ in range(200)]; time.sleep(600)"


@pytest.mark.parametrize(
    "lines",
    [
        [EAT],
        [f"if os.fork() == 0: {EAT}", "os.wait()"],
        ["os.system('head -c 200M /dev/zero | tail -c 200M | sleep 600')"],
    ],
    ids=["itself", "forked-child", "other-program"],
)
def test_eating_memory_ends_at_the_limit(gilroy, lines):
    run = misbehave(gilroy, *lines, memory_limit="64MiB", trials=2, timeout="10s")
    assert "memory limit of 64 MiB" in run.only("oom")["title"]


# The 11th trial to start says so, and waits for as long as the file `hold` exists.
HELD = workload(
    "print(ctx.seed, file=open('started', 'a'))",
    "if os.path.exists('hold') and len(open('started').readlines()) > 10:",
    "    daemonise()",
    "    os.kill(os.getppid(), signal.SIGSTOP)",
    "    open('held', 'w').close()",
    "    time.sleep(600)",
    "if ctx.seed % 3 == 0: raise ValueError('a multiple of three')",
)


def start_and_hold(gilroy, *arguments, fork=True):
    gilroy.write("work.py", HELD)
    gilroy.write("case.yaml", json.dumps({"workload": "work.py", "trials": 16, "steps": 1, "fork": fork}))
    gilroy.write("hold", "")
    process = start(gilroy, "--out", "out", *arguments, "case.yaml")
    assert wait_until((gilroy.folder / "held").exists)
    return process


def assert_resumes_exactly(gilroy):
    (gilroy.folder / "hold").unlink()
    assert gilroy(*command(gilroy, "--out", "out", "--resume", "case.yaml")[1:]).returncode == 1
    summary, whole = assert_whole(gilroy.folder / "out"), gilroy.run("case.yaml")
    resumed = summary["scenarios"][0]
    assert summary["complete"]
    assert [resumed[key] for key in ("trials", "steps", "clean_trials")] == [
        whole.scenario[key] for key in ("trials", "steps", "clean_trials")
    ]
    assert [(f["id"], f["hits"]) for f in resumed["findings"]] == [
        (f["id"], f["hits"]) for f in whole.findings
    ]
    assert len(list((gilroy.folder / "out/findings").iterdir())) == 1


@pytest.mark.parametrize(("number", "jobs"), [(signal.SIGINT, 1), (signal.SIGINT, 2), (signal.SIGTERM, 1)])
def test_an_interrupt_writes_the_results_so_far_and_resume_counts_each_trial_once(
    gilroy, traces, number, jobs
):
    process = start_and_hold(gilroy, "--jobs", jobs)
    os.killpg(process.pid, number)
    text = process.communicate(timeout=PATIENCE)[0]
    assert process.returncode != 0 and traces.processes() == {}, text
    summary = assert_whole(gilroy.folder / "out")
    assert not summary["complete"] and 0 < summary["scenarios"][0]["trials"] <= 10
    assert (gilroy.folder / "out/report.html").exists()
    assert_resumes_exactly(gilroy)


@pytest.mark.parametrize("fork", [True, False])
def test_a_killed_run_keeps_its_findings_and_resumes(gilroy, traces, fork):
    process = start_and_hold(gilroy, fork=fork)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate(timeout=PATIENCE)
    traces.assert_none_left()
    assert len(assert_whole(gilroy.folder / "out")["scenarios"][0]["findings"]) == 1
    assert_resumes_exactly(gilroy)


def test_sigkill_at_random_moments_leaves_no_process_and_only_whole_files(gilroy, traces):
    """GILROY_TEST_KILLS sets how many."""
    source = workload(
        "daemonise()",
        "if ctx.seed % 4 == 0: os.abort()",
        "if ctx.seed % 4 == 1: raise ValueError('one')",
    )
    gilroy.write("work.py", source)
    gilroy.write("case.yaml", "{workload: work.py, trials: 12, steps: 1}")
    began = time.monotonic()
    assert len(gilroy.run("--jobs", 2, "case.yaml").findings) == 2
    length, chance = time.monotonic() - began, random.Random(9)
    for number in range(KILLS):
        out = gilroy.folder / f"killed-{number}"
        process = start(gilroy, "--jobs", 2, "--out", out, "case.yaml")
        time.sleep(length * (number + chance.random()) / KILLS)
        stored = {path.name for path in out.glob("findings/*")}
        process.kill()
        process.communicate(timeout=PATIENCE)
        traces.assert_none_left()
        assert_whole(out)
        assert stored <= {path.name for path in out.glob("findings/*")}


def in_small_disk(gilroy, size, script, *arguments):
    """Runs a shell script with a file system of its own at `disk`. The script's "$@" is gilroy run."""
    (gilroy.folder / "disk").mkdir(exist_ok=True)
    mount = f"mount -t tmpfs -o size={size} tmpfs disk"
    unshare = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    options = {"cwd": gilroy.folder, "capture_output": True, "text": True, "timeout": 300}
    if not shutil.which("unshare") or subprocess.run([*unshare, mount], **options).returncode:
        pytest.skip("needs a user namespace in which to mount a small file system")
    return subprocess.run([*unshare, f"{mount}; {script}", "sh", *command(gilroy, *arguments)], **options)


def write_failing_case(gilroy):
    gilroy.write("work.py", workload("raise ValueError('always')"))
    gilroy.write("case.yaml", "{workload: work.py, trials: 2, steps: 1}")


def test_a_read_only_folder_is_a_clear_error(gilroy):
    write_failing_case(gilroy)
    result = in_small_disk(gilroy, "1m", 'mount -o remount,ro disk; "$@"', "--out", "disk/out", "case.yaml")
    assert result.returncode == 2
    assert "disk/out" in result.stderr and "Read-only file system" in result.stderr


@pytest.mark.parametrize("size", ["4k", "12k", "24k", "48k"])
def test_a_full_disk_is_a_clear_error_and_leaves_whole_files(gilroy, size):
    write_failing_case(gilroy)
    script = '"$@"; status=$?; cp -r disk kept; exit $status'
    result = in_small_disk(gilroy, size, script, "--out", "disk/out", "case.yaml")
    assert result.returncode in (1, 2, 125)
    assert "No space left on device" in result.stderr
    assert_whole(gilroy.folder / "kept/out")
    assert [path.name for path in (gilroy.folder / "kept").rglob("*.tmp*")] == []


@pytest.mark.parametrize("size", ["4k", "16k", "24k", "64k"])
def test_a_full_temporary_folder_is_never_blamed_on_the_workload(gilroy, size):
    gilroy.write("work.py", workload("ctx.output('value', bytes(100_000))"))
    gilroy.write("case.yaml", "{workload: work.py, trials: 2, steps: 1}")
    script = 'mount --bind disk /dev/shm; TMPDIR=$PWD/disk "$@"'
    result = in_small_disk(gilroy, size, script, "--out", "out", "case.yaml")
    assert assert_whole(gilroy.folder / "out")["scenarios"][0]["findings"] == []
    assert result.returncode == 125 and "space" in result.stdout + result.stderr, result.stdout


def test_a_temporary_folder_that_fills_during_the_run_is_never_blamed_on_the_workload(gilroy):
    gilroy.write(
        "work.py",
        workload(
            "os.system('cat /dev/zero >disk/filler')",
            "ctx.attrs('op', {'a': 'x' * 9000})",
            "raise ValueError('x' * 9000)",
        ),
    )
    gilroy.write("case.yaml", "{workload: work.py, trials: 2, steps: 1}")
    script = 'mount --bind disk /dev/shm; TMPDIR=$PWD/disk "$@"'
    result = in_small_disk(gilroy, "16m", script, "--out", "out", "case.yaml")
    assert assert_whole(gilroy.folder / "out")["scenarios"][0]["findings"] == []
    assert result.returncode == 125 and "space" in result.stdout, result.stdout


def test_a_limit_on_file_size_is_a_clear_error(gilroy):
    write_failing_case(gilroy)
    result = gilroy(
        *command(gilroy, "--out", "out", "case.yaml")[1:],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    assert result.returncode in (2, 125)
    assert "limit on file size" in result.stdout + result.stderr
    assert_whole(gilroy.folder / "out")


@pytest.mark.skipif(os.getuid() != 0, reason="the whole suite is running as an ordinary user")
@pytest.mark.skipif(
    not (shutil.which("setpriv") and Path("/usr/bin/python3").exists()), reason="needs setpriv"
)
def test_an_ordinary_user_gets_a_whole_diagnosis_and_a_clear_refusal(gilroy):
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        home = Path(name)
        for part in ("gilroy", "libgilroy-probe.so"):
            shutil.copy(gilroy.path.with_name(part), home)
        (home / "work.py").write_text(
            workload("import threading", "lock = threading.Lock()", "with lock, lock: pass")
        )
        (home / "case.yaml").write_text("{workload: work.py, trials: 2, python: /usr/bin/python3}")
        (home / "locked").mkdir(mode=0o755)
        os.chown(home, NOBODY, NOBODY)
        user = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        environment = {**os.environ, "HOME": name, "TMPDIR": name, "GCOV_PREFIX": name}
        options = {"cwd": home, "env": environment, "capture_output": True, "text": True, "timeout": 300}
        result = subprocess.run([*user, "./gilroy", "run", "case.yaml"], **options)
        assert result.returncode == 1, result.stdout + result.stderr
        (finding,) = assert_whole(home / "results/latest")["scenarios"][0]["findings"]
        assert (finding["kind"], finding["hits"], finding["python"]["function"]) == ("deadlock", 2, "step")
        result = subprocess.run([*user, "./gilroy", "run", "--out", "locked/out", "case.yaml"], **options)
        assert result.returncode == 2 and "Permission denied" in result.stderr


@pytest.mark.parametrize("target", [["case.yaml"], ["--", "work.py"]], ids=["workload", "program"])
def test_no_result_holds_a_secret_from_the_environment(gilroy, monkeypatch, target):
    secret = uuid.uuid4().hex
    for name in ("API_TOKEN", "AWS_SECRET_ACCESS_KEY", "PYTHON_PASSWORD", "OMP_KEY", "CUDA_TOKEN"):
        monkeypatch.setenv(name, secret)
    source = workload("token = os.environ['API_TOKEN']", "ctypes.string_at(8)")
    gilroy.write("work.py", source + "if __name__ == '__main__': step(None)\n")
    gilroy.write("case.yaml", "{workload: work.py, trials: 2, env: {OMP_NUM_THREADS: 1}}")
    run = gilroy.run(*target)
    report = gilroy("report", "--markdown", run.folder / run.only("crash")["folder"])
    assert "SIGSEGV" in report.stdout and secret not in report.stdout + run.text
    assert [path for path in stored_files(gilroy.folder) if secret.encode() in path.read_bytes()] == []
