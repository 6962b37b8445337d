"""Blind delays stop a thread wherever it lacks the GIL, and change nothing else."""

import pytest

FEW, MANY = 3, 8  # sleeps: a page fault may cause one, and even the slowest timer causes more


@pytest.fixture(params=["perf events", "POSIX timers"])
def either_timer(request):
    if request.param == "POSIX timers":
        request.getfixturevalue("without_perf_events")


@pytest.fixture
def prelude(compile_native):
    library = str(compile_native("undisturbed.c") / "undisturbed.so")
    return (
        "import ctypes, os, signal, subprocess, sys, threading\n"
        f"released, held = ctypes.CDLL({library!r}), ctypes.PyDLL({library!r})\n"
    )


@pytest.fixture
def program(gilroy, prelude):
    def run(text, *options, schedule="blind"):
        gilroy.write("prelude.py", prelude)
        path = gilroy.write("program.py", text)
        path.write_text("from prelude import *\n" + path.read_text())
        return gilroy.run("--schedule", schedule, *options, "--", path)

    return run


@pytest.mark.usefixtures("either_timer")
def test_step_sleeps_only_without_the_gil(gilroy, prelude):
    step = f"""
def step(ctx):
    assert released.count_sleeps() >= {MANY}
    assert held.count_sleeps() <= {FEW} or not getattr(sys, "_is_gil_enabled", lambda: True)()
"""
    run = gilroy.scenario(prelude + step, schedule="blind", steps=1, trials=2)
    run.assert_clean()
    assert run.scenario["unchecked"] == []


def test_other_schedules_have_no_timer(program):
    program(f"assert released.count_sleeps() <= {FEW}", "--trials", 2, schedule="mixed").assert_clean()


@pytest.mark.usefixtures("either_timer")
def test_program_keeps_its_calls_signals_timers_and_descriptors(program):
    text = f"""
        assert os.listdir("/proc/self/fd") == ["0", "1", "2", "3"]
        assert released.count_interruptions() == 0

        everything = signal.valid_signals()
        signal.pthread_sigmask(signal.SIG_BLOCK, everything)
        assert released.count_sleeps() <= {FEW}
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.001)
        while not signal.sigpending():
            pass
        assert signal.sigpending() == {{signal.SIGVTALRM}} == {{signal.sigwait(everything)}}
        signal.pthread_sigmask(signal.SIG_SETMASK, [])

        subprocess.run(["true"], check=True)
        assert os.wait()[1] == 0 if os.fork() else os.execvp("true", ["true"])
        assert released.count_sleeps() >= {MANY}
    """
    run = program(text)
    run.assert_clean()
    assert run.scenario["unchecked"] == []


@pytest.mark.usefixtures("either_timer")
def test_program_that_wants_the_signal_gets_only_its_own(program):
    text = """
        caught, handled = [], threading.Event()
        worker = threading.Thread(target=lambda: (handled.wait(), released.count_sleeps()))
        worker.start()
        signal.signal(signal.SIGURG, lambda *_: caught.append(1))
        handled.set()
        worker.join()
        signal.raise_signal(signal.SIGURG)
        assert caught == [1]
    """
    run = program(text)
    run.assert_clean()
    assert run.left_unchecked("uses SIGURG")


@pytest.mark.usefixtures("either_timer")
def test_suite_on_one_core_meets_a_narrow_race(gilroy, prelude):
    test = """
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
def test_saved():
    for _ in range(5000):
        assert released.keeps_its_argument(threading.get_native_id())
"""
    gilroy.write("test_saved.py", prelude + test)
    run = gilroy.run("--schedule", "blind", "--threads", 2, "--", "-m", "pytest", "test_saved.py")
    found = run.only("exception")
    assert found["test"] == "test_saved.py::test_saved"
    assert "schedule: blind" in (run.folder / found["folder"] / "scenario.yaml").read_text()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["serial", "--", "work.py"], 'mixed, plain, delays or blind, not "serial"'),
        (["blind", "work.py"], "a scenario has its own `schedule` key"),
    ],
)
def test_schedule_that_does_not_fit_is_refused(gilroy, arguments, words):
    gilroy.write("work.py", "")
    result = gilroy("run", "--schedule", *arguments)
    assert (result.returncode, words in result.stderr) == (2, True), result.stderr
