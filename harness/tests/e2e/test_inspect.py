"""`gilroy inspect` on live processes: each deadlock is named, and a healthy process has no finding."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from inspected import FIRST_LINE, ask, doing, functions, threads, until, waits, with_gil
from test_schema import faults_in

LOOKS = int(os.environ.get("GILROY_TEST_LOOKS", "8"))
INVERSION = "held.invert(ord('m'), ord('m'))"
CROSSED = """
    a, b, both = threading.{0}(), threading.{0}(), threading.Barrier(2)
    def cross(first, second):
        with first:
            both.wait()
            for _ in range(1):
                with second:
                    pass
    start(cross, a, b), start(cross, b, a)
    while True:
        time.sleep(0.01)
"""


def test_cycle_through_the_gil_is_named_with_both_stacks(bystander, any_python):
    # In free-threaded 3.13.0, the first new thread stops the world.
    process = bystander.start(f"start(int).join(), {INVERSION}", any_python, options=with_gil(any_python))
    run = bystander.finding_in(process)
    finding = run.only("deadlock")
    assert finding["title"] == "take holds the GIL and waits for a mutex, while call_back waits for the GIL"
    assert (run.status, waits(finding)) == (1, ["a mutex", "the GIL"])
    assert functions(finding["stack"]).count("invert") == 1
    assert (finding["python"]["line"], finding["python"]["function"]) == (FIRST_LINE, "<module>")
    assert [thread["tid"] for thread in threads(run) if thread["holds_gil"]] == [process.pid]
    assert run.scenario["unchecked"] == []
    assert bystander.inspect(bystander.gcore(process)).only("deadlock")["cycle"] == finding["cycle"]


def test_cycle_through_a_stop_of_the_world_is_named(bystander, any_python):
    if not with_gil(any_python):
        pytest.skip("it is not free-threaded")
    finding = bystander.finding_in(bystander.start(INVERSION, any_python)).only("deadlock")
    assert waits(finding) == ["a mutex", "a stop of the world"]


@pytest.mark.parametrize("lock", ["Lock", "RLock"])
def test_cycle_of_python_locks_is_named_while_another_thread_runs(bystander, any_python, lock):
    process = bystander.start(CROSSED.format(lock), any_python)
    finding = bystander.finding_in(process).only("deadlock")
    assert bystander.inspect(bystander.gcore(process)).only("deadlock")["cycle"] == finding["cycle"]
    assert waits(finding) == [f"a threading.{lock}"] * 2
    assert (finding["python"]["line"], finding["python"]["function"]) == (FIRST_LINE + 5, "cross")


def test_join_of_a_thread_that_wants_the_joiners_lock_is_a_cycle(bystander, any_python):
    text = """
        lock = threading.RLock()
        start(time.sleep, 1000)
        with lock:
            start(lock.acquire).join()
    """
    finding = bystander.finding_in(bystander.start(text, any_python)).only("deadlock")
    assert waits(finding) == ["a join", "a threading.RLock"]


def test_holders_of_ownerless_locks_are_inferred_and_said_to_be(bystander, any_python):
    text = "start(free.take_ownerless, 0), start(free.take_ownerless, 1), time.sleep(1000)"
    finding = bystander.finding_in(bystander.start(text, any_python)).only("deadlock")
    assert (len(waits(finding)), finding["culprit"]["function"]) == (2, "take_ownerless")
    assert "inferred from the stacks" in finding["notes"][0]


@pytest.mark.parametrize(
    ("sorts", "wanted"),
    [
        ("ww", "a write lock"),
        ("wr", "a read lock"),
        ("rw", "a write lock"),
        ("oo", "a pthread_once"),
        ("ff", "a mutex"),
        ("tt", "a lock"),
        ("-j", "a join"),
    ],
)
def test_each_sort_of_native_lock_is_followed(bystander, sorts, wanted):
    text = f"""
        start(time.sleep, 1000)
        held.invert(*b{sorts!r})
    """
    finding = bystander.finding_in(bystander.start(text)).only("deadlock")
    assert waits(finding) == [wanted, "the GIL"]
    assert bool(finding["notes"]) == (sorts in ("rw", "tt"))


def test_sleepers_and_a_watchdog_do_not_hide_a_standstill_with_the_gil(bystander, any_python):
    text = """
        import faulthandler
        faulthandler.dump_traceback_later(1000)
        start(time.sleep, 1000), start(sys.stdin.read)
        held.invert(*b"rw")
    """
    process = bystander.start(text, any_python, options=with_gil(any_python))
    assert waits(bystander.finding_in(process).only("deadlock")) == ["a write lock", "the GIL"]


def test_pymutex_that_is_taken_twice_is_a_deadlock(bystander, any_python):
    if ask(any_python, "sys.version_info[1]") < 13:
        pytest.skip("there is no PyMutex")
    process = bystander.start("for _ in range(2): held.take_one(ord('y'), 0)", any_python)
    assert bystander.finding_in(process).only("deadlock")["title"].startswith("take waits for a PyMutex")


@pytest.mark.parametrize(
    ("text", "title", "note"),
    [
        (
            "start(free.take_mutexes, 0), start(free.take_mutexes, 1), time.sleep(1000)",
            "2 threads wait for each other, in take and take",
            None,
        ),
        pytest.param(
            "held.take_gil_again()",
            "take_gil_again waits for the GIL that its thread already holds",
            None,
            marks=pytest.mark.skipif(sys.version_info >= (3, 13), reason="from 3.13 that is a fatal error"),
        ),
        (
            "lock = threading.Lock(); lock.acquire(); lock.acquire()",
            "<module> waits for a lock with no owner, and no thread can ever run again",
            None,
        ),
        (
            "start(free.take_one, ord('m'), 0).join(); free.take_one(ord('m'), 0)",
            "take waits for a mutex, and no thread can ever run again",
            "The thread that locked the mutex has ended.",
        ),
        (
            "free.abandon_gil()",
            "waits for the GIL, and no thread can ever run again",
            "The thread that took the GIL has ended.",
        ),
    ],
)
def test_other_deadlocks(bystander, text, title, note):
    finding = bystander.finding_in(bystander.start(text)).only("deadlock")
    assert finding["title"].endswith(title)
    assert finding["notes"] == ([note] if note else [])


def test_wait_for_the_loaders_lock_is_named(bystander, compile_native):
    plugin = compile_native("stuck.c", "-DSTAYS_IN_CONSTRUCTOR") / "stuck.so"
    text = f"""
        load = ctypes.CDLL(None).dlopen
        start(load, b"{plugin}", os.RTLD_NOW), input(), load(None, os.RTLD_NOW)
    """
    process = bystander.start(text)
    assert process.stdout.readline() == "\n"
    print(file=process.stdin, flush=True)
    run = until(lambda: bystander.inspect(process), lambda run: doing(run)[0].startswith("waits for"))
    assert doing(run)[0].startswith("waits for the loader's lock")


def test_child_that_inherited_a_locked_lock_is_told_that_it_is_a_fork(bystander):
    text = """
        start(free.take_one, ord('t'), 0).join()
        if os.fork():
            os.wait()
        ctypes.CDLL(None).prctl(0x59616d61, ctypes.c_ulong(-1), 0, 0, 0)
        print(os.getpid(), flush=True), free.take_one(ord('t'), 0)
    """
    child = int(bystander.start(text).stdout.readline())
    finding = bystander.finding_in(child).only("deadlock")
    assert "This process is a fork" in finding["notes"][0]


def test_finding_has_the_id_that_a_run_gives_it(bystander, gilroy):
    inspected = bystander.finding_in(bystander.start(INVERSION)).only("deadlock")
    ran = gilroy.run("--", "program.py", bystander.library).only("deadlock")
    assert (inspected["id"], inspected["title"]) == (ran["id"], ran["title"])


def test_idle_server_has_no_finding_and_shows_its_threads(bystander, any_python):
    text = """
        import select, socket
        def 仕事(source): source.get()
        server = socket.socket(socket.AF_UNIX); server.bind("socket"); server.listen()
        for function, *arguments in [
            (server.accept,), (select.epoll().poll,), (time.sleep, 1000),
            (仕事, queue.Queue()), (仕事, queue.SimpleQueue()),
        ]:
            start(function, *arguments)
        start(threading.Event().wait).join()
    """
    waiting = ["waits in accept", "waits in epoll", "", *["waits for a condition variable"] * 3]
    process = bystander.start(text, any_python)
    run = until(
        lambda: bystander.settled(process, "waits for thread", *waiting), lambda run: "runs" not in doing(run)
    )
    assert run.scenario["unchecked"] == []
    assert run.scenario["inspection"]["gil"] in ("held by no thread", "disabled, in a free-threaded build")
    assert threads(run)[5]["python_stack"][0] == {
        "file": str(bystander.gilroy.folder / "program.py"),
        "line": FIRST_LINE + 1,
        "function": "仕事",
    }
    assert all("_PyEval_EvalFrameDefault" in functions(thread["stack"]) for thread in threads(run))


def test_threads_that_contend_for_the_gil_and_for_locks_have_no_finding(bystander, any_python):
    text = """
        sys.setswitchinterval(1e-5)
        lock, rlock = threading.Lock(), threading.RLock()
        def work(library):
            while True:
                with lock, rlock:
                    library.contend()
                library.contend()
        def spawn():
            while True:
                start(__import__("gc").collect, 0).join()
        start(work, held), start(work, free), start(work, free), start(spawn).join()
    """
    process = bystander.start(text, any_python)
    for _ in range(LOOKS):
        bystander.inspect(process).assert_clean()


def test_busy_thread_is_shown_with_the_gil_and_is_not_called_clean(bystander):
    run = bystander.settled(bystander.start("while True: pass"), "runs")
    assert run.left_unchecked("one look can't tell work from a loop")
    assert "the main thread holds the GIL and runs" in run.text


@pytest.mark.parametrize(
    ("text", "waiting", "doubt"),
    [
        (
            "start(queue.Queue().get), start(queue.SimpleQueue().get), threading.Event().wait()",
            ["waits for a condition variable"] * 3,
            "only a signal can wake one",
        ),
        (
            """
            gate = threading.Lock()
            signal.signal(signal.SIGTERM, lambda *_: gate.release()), gate.acquire(), gate.acquire()
            """,
            ["waits for a threading.Lock"],
            "only a signal can wake one",
        ),
        (
            """
            import signal; gate = threading.Lock(); gate.acquire()
            signal.signal(signal.SIGUSR1, lambda *_: gate.release()), start(gate.acquire).join()
            """,
            ["waits for thread", "waits for a threading.Lock"],
            "only a signal can wake one",
        ),
        (
            "gate = threading.Lock(); gate.acquire(); start(gate.acquire); sys.stdin.read()",
            ["waits in read", "waits for a threading.Lock"],
            "a thread that can still run may release it",
        ),
        (
            """
            free.take_one(ord('t'), 0), free.take_one(ord('t'), 1)
            start(free.take_one, ord('t'), 0), start(free.take_one, ord('t'), 1), sys.stdin.read()
            """,
            ["waits in read", "waits for a lock", "waits for a lock"],
            "a thread that can still run may release it",
        ),
        (
            """
            lock = threading.Lock()
            def hold():
                with lock:
                    yield
            def enter():
                for _ in hold():
                    with lock: pass
            start(enter), sys.stdin.read()
            """,
            ["waits in read", "waits for a threading.Lock"],
            "a thread that can still run may release it",
        ),
    ],
)
def test_waits_that_may_yet_end_are_unchecked_and_no_finding(bystander, text, waiting, doubt):
    assert bystander.settled(bystander.start(text), *waiting).left_unchecked(doubt)


def test_crossed_locks_with_a_time_limit_are_no_finding(bystander):
    text = CROSSED.format("RLock").replace("with second:", "if second.acquire(timeout=1000):")
    bystander.settled(bystander.start(text), "", "waits with a time limit", "waits with a time limit")


def test_call_that_a_stop_would_break_goes_on_and_is_unwound(bystander):
    process = bystander.start("print(free.await_input(4), flush=True)")
    run = bystander.settled(process, "waits in epoll")
    # From glibc 2.41, a call that can be cancelled has several frames.
    callers = [frame for frame in threads(run)[0]["stack"] if not frame["module"].startswith("libc")]
    assert functions(callers)[0] == "await_input"
    assert run.scenario["unchecked"] == []
    assert process.communicate("\n")[0] == "1\n"


@pytest.mark.parametrize("counter", ["count_failed_waits", "count_lost_signals"])
def test_calls_and_signals_that_meet_the_stop_come_to_no_harm(bystander, counter):
    process = bystander.start(f"print(free.{counter}(), flush=True)")
    for _ in range(LOOKS):
        bystander.inspect(process).assert_clean()
    assert process.communicate("\n")[0] == "0\n"


def states(process):
    """The state and the tracer of each thread."""
    files = Path(f"/proc/{process.pid}/task").glob("*/status")
    return {
        re.search(r"State:\t(.).*TracerPid:\t(\d+)", file.read_text(), re.DOTALL).groups() for file in files
    }


ECHO = "start(time.sleep, 1000), start(threading.Event().wait), print(input(), flush=True)"


def test_stopped_process_stays_stopped(bystander):
    process = bystander.start(ECHO)
    bystander.settled(process, "waits in read", "", "waits for a condition")
    process.send_signal(signal.SIGSTOP)
    until(lambda: states(process), {("T", "0")}.__eq__)
    run = bystander.inspect(process)
    run.assert_clean()
    assert "stays so" in run.scenario["notes"][0]
    until(lambda: states(process), {("T", "0")}.__eq__)
    process.send_signal(signal.SIGCONT)
    assert process.communicate("alive\n")[0] == "alive\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_process_goes_on_when_gilroy_dies_while_holding_it(bystander, gilroy, compile_native, number):
    process = bystander.start(ECHO)
    bystander.settled(process, "waits in read", "", "waits for a condition")
    preload = compile_native("die_tracing.c", f"-DSIGNAL={int(number)}") / "die_tracing.so"
    env = {**os.environ, "LD_PRELOAD": str(preload), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    assert gilroy("inspect", process.pid, env=env).returncode == -number
    until(lambda: states(process), {("S", "0")}.__eq__)
    assert process.communicate("alive\n")[0] == "alive\n"


def test_denied_ptrace_says_how_to_allow_it(bystander, gilroy, compile_native):
    preload = compile_native("deny_ptrace.c") / "deny_ptrace.so"
    env = {**os.environ, "LD_PRELOAD": str(preload), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    done = gilroy("inspect", bystander.start(ECHO).pid, env=env)
    assert done.returncode == 125
    assert "--cap-add=SYS_PTRACE" in done.stderr and "ptrace_scope" in done.stderr
    assert not (gilroy.folder / "results").exists()


def test_process_in_a_container_has_its_cycle_named(bystander):
    launcher = ["unshare", "--user", "--map-root-user", "--pid", "--fork"]
    if subprocess.run([*launcher, "true"], capture_output=True, check=False).returncode:
        pytest.skip("no namespace can be made here")
    outer = bystander.start(INVERSION, launcher=launcher).pid
    inner = int(Path(f"/proc/{outer}/task/{outer}/children").read_text())
    assert waits(bystander.finding_in(inner).only("deadlock")) == ["a mutex", "the GIL"]


def test_library_that_was_replaced_is_still_unwound_or_is_listed(bystander, gilroy):
    copy = gilroy.folder / "copy.so"
    copy.write_bytes(bystander.library.read_bytes())
    bystander.library = copy
    process = bystander.start(INVERSION)
    copy.unlink()
    run = bystander.finding_in(process)
    assert waits(run.only("deadlock")) == ["a mutex", "the GIL"]
    assert run.left_unchecked("copy.so has been replaced or removed") or run.left_unchecked(
        "copy.so is missing"
    )


def test_bad_input_gets_a_message_and_no_folder(gilroy):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        refusals = {
            (other.pid,): "has no CPython",
            ("0",): "there is no process 0",
            ("99999999999",): "there is no process",
            ("2147483647",): "there is no process",
            (): "name one process or core",
            ("1", "2"): "name one process or core",
        }
        for words, message in refusals.items():
            done = gilroy("inspect", *words)
            assert (done.returncode, message in done.stderr) == (2, True), done.stderr
        other.stdin.close()
        os.waitid(os.P_PID, other.pid, os.WEXITED | os.WNOWAIT)
        assert "has ended" in gilroy("inspect", other.pid).stderr
    assert not (gilroy.folder / "results").exists()


def test_folder_is_a_runs_and_its_finding_is_not_offered_for_replay(bystander, gilroy):
    run = bystander.finding_in(bystander.start(INVERSION))
    finding = run.only("deadlock")
    assert faults_in(run.folder) == []
    assert (run.summary["command"], finding["inspected"]) == ("inspect", "process")
    assert gilroy("report", run.folder).stdout == run.text
    markdown = gilroy("report", "--markdown", run.folder).stdout
    for text in (run.text, markdown, (run.folder / "report.html").read_text()):
        assert "the main thread holds the GIL and waits for a mutex" in text
        assert "gilroy replay" not in text
    assert "fresh process" not in markdown
    replay = gilroy("replay", run.folder / finding["folder"])
    assert (replay.returncode, "can't be replayed" in replay.stderr) == (2, True)
