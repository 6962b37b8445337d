"""What gilroy does ahead of its turn, or leaves out, to come to a finding sooner. None of it may show."""

import os
import pty
import re
import subprocess
import sys

import pytest

needs_idle_core = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
# Ends the plan at the first trial with several threads, which is in its opening.
LAST_LINE = "    assert ctx.thread < 3\n"
# Enough for its trials to be forked ahead, and cleared away behind.
LARGE = "BALLAST = b'x' * (40 << 20)\n"


@pytest.fixture
def listing_processes(monkeypatch):
    monkeypatch.setenv("G_MESSAGES_DEBUG", "gilroy")


def fresh_repeats(run):
    """References have numbers below 0, and the first is no repeat."""
    assert "trial 0, fresh" in run.text
    return len(re.findall(r"trial -(?!1,)\d+, fresh", run.text))


def test_opening_comes_to_threads_before_any_long_trial(gilroy, listing_processes):
    own_file = "import tempfile\nwith open(tempfile.mkdtemp() + '/own', 'w') as file: file.write('x')\n"
    gilroy.write("work.py", own_file + "def step(ctx):\n" + LAST_LINE)
    run = gilroy.run("--fail-fast", "work.py")
    assert run.only("exception")["confirmed"]
    assert set(run.scenario["parts"]) <= {"calm", "races", "locks", "fills", "threads"}
    assert (", early" in run.text) == (len(os.sched_getaffinity(0)) > 1)


@needs_idle_core
def test_import_that_takes_a_lock_is_not_crowded_out(gilroy):
    prelude = (
        "import fcntl, threading\nLOCK = open('work.py')\nfcntl.flock(LOCK, fcntl.LOCK_EX | fcntl.LOCK_NB)\n"
        "threading.Thread(target=threading.Event().wait, daemon=True).start()\n"
    )
    gilroy.write("work.py", prelude + "def step(ctx):\n" + LAST_LINE)
    run = gilroy.run("--fail-fast", "work.py")
    assert run.only("exception")["title"].startswith("AssertionError") and run.status == 1


@needs_idle_core
@pytest.mark.parametrize("fork", [True, False])
def test_imports_overlap_unless_forks_are_ruled_out(gilroy, fork):
    workload = """
        import glob, os
        open(f'alive-{os.getpid()}', 'w').close()
        if sum(os.path.exists(f'/proc/{name[6:]}/cwd') for name in glob.glob('alive-*')) > 1:
            open('overlapped', 'w').close()
        def step(ctx):
            assert ctx.thread < 3
    """
    gilroy.scenario(workload, "--fail-fast", plan=True, trials=None, fork=fork).only("exception")
    assert (gilroy.folder / "overlapped").exists() == fork


def test_output_that_goes_wrong_in_threads_needs_no_fresh_repeats(gilroy, listing_processes):
    step = "def step(ctx): ctx.output('n', ctx.iteration > 1 and ctx.thread > 0)"
    run = gilroy.scenario(step, threads={"inference": 2}, schedule="plain")
    assert "this is a race" in " ".join(run.only("mismatch")["notes"])
    assert fresh_repeats(run) == 0


def test_output_that_leaves_its_first_value_for_good_needs_few(gilroy, listing_processes):
    run = gilroy.scenario("def step(ctx): ctx.output('n', ctx.iteration > 0)")
    assert "leaves something behind" in " ".join(run.only("mismatch")["notes"])
    assert 0 < fresh_repeats(run) <= 9


@pytest.mark.parametrize("seed", range(3))
def test_coin_that_the_import_seeded_is_not_taken_for_a_stale_value(gilroy, seed):
    """Every fork tosses the same. The first six processes agree on the first toss, and no other does."""
    workload = f"""
        import os, random
        with open('imports', 'a') as log: log.write('x')
        NUMBER = os.path.getsize('imports')
        COIN = random.Random({seed} + NUMBER)
        def step(ctx):
            ctx.output('side', COIN.random() < 0.5 if ctx.iteration else NUMBER <= 6)
    """
    run = gilroy.scenario(workload, steps=30)
    run.assert_clean()
    assert run.left_unchecked("not repeatable")


@pytest.mark.parametrize(
    ("draw", "keys"),
    [("ctx.iteration // 20", {"steps": 50}), ("threading.get_native_id() - os.getpid()", {"host": "python"})],
    ids=["batch", "thread"],
)
def test_value_that_is_drawn_seldom_is_not_taken_for_a_steady_one(gilroy, draw, keys):
    """The first three processes agree on their first draw, and no other does."""
    workload = f"""
        import os, threading
        with open('imports', 'a') as log: log.write('x')
        NUMBER, DRAWN = os.path.getsize('imports'), {{}}
        def step(ctx):
            ctx.output('side', DRAWN.setdefault({draw}, len(DRAWN) % 2 if NUMBER <= 3 else 2))
    """
    run = gilroy.scenario(workload, threads={"inference": 1 if "steps" in keys else 2}, **keys)
    run.assert_clean()
    assert run.left_unchecked("not repeatable")


@needs_idle_core
@pytest.mark.parametrize(
    "write",
    ["open('fixture', 'w').write(str(os.getpid()))", "os.system(f'echo {os.getpid()} > fixture')"],
    ids=["python", "native"],
)
def test_file_that_the_import_writes_is_not_written_beside_a_trial(gilroy, listing_processes, write):
    if "system" in write and subprocess.check_output(["stat", "-fc%T", gilroy.folder]).strip() == b"tmpfs":
        pytest.skip("the kernel counts no writes to a file in memory")
    workload = f"""
        import os
        {write}
        def step(ctx):
            if ctx.thread == 3:
                os.abort()
    """
    gilroy.write("work.py", workload)
    run = gilroy.run("--fail-fast", "work.py")
    run.only("crash")
    assert "trial 0, fresh" in run.text and ", early" not in run.text


@needs_idle_core
def test_lock_on_a_mapped_file_is_gone_before_the_next_trial(gilroy):
    gilroy.write("table", "x" * 4096)
    workload = """
        import fcntl, mmap
        BALLAST = b'x' * (300 << 20)
        def setup(ctx):
            ctx.state['file'] = file = open('table', 'r+b')
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            ctx.state['map'] = mmap.mmap(file.fileno(), 0)
        def step(ctx): pass
    """
    gilroy.scenario(workload, trials=20).assert_clean()


@needs_idle_core
def test_trials_that_are_forked_ahead_have_their_own_seeds_files_and_crashes(gilroy):
    workload = f"""
        import fcntl, os
        {LARGE}
        def step(ctx):
            ctx.state['log'] = log = open('seeds', 'a')
            fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
            print(ctx.seed, file=log, flush=True)
            if ctx.seed % 8 == 0:
                os.abort()
    """
    run = gilroy.scenario(workload, trials=40, steps=1)
    seeds = set(map(int, (gilroy.folder / "seeds").read_text().split()))
    assert len(seeds) == 40
    assert run.only("crash")["hits"] == sum(seed % 8 == 0 for seed in seeds) > 0


@needs_idle_core
def test_process_that_waits_its_turn_is_gone_with_the_run(gilroy):
    gilroy.scenario(LARGE + "def step(ctx): pass", trials=5, env={"MARK": str(gilroy.folder)}).assert_clean()
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{pid}/environ", "rb") as file:
                assert f"MARK={gilroy.folder}".encode() not in file.read()
        except OSError:
            continue


def test_cases_that_compile_are_each_held_against_their_own_cache(gilroy):
    """A repeat may use its reference's cache, and never the one that has gone stale."""
    workload = """
        import os, pathlib
        PARAMS = [1, 2]
        def step(ctx):
            cached = pathlib.Path(os.environ['TRITON_CACHE_DIR'], 'kernel')
            if not cached.exists():
                cached.parent.mkdir()
                cached.write_text(str(ctx.params))
                with open('compiled', 'a') as log: log.write(str(ctx.params))
            ctx.output('size', int(cached.read_text()))
    """
    assert gilroy.scenario(workload).only("mismatch")["mismatch"]["order"] == ["case=1", "case=2"]
    # Its reference, and the rerun that finds the order needed.
    assert (gilroy.folder / "compiled").read_text().count("2") <= 2


def test_random_value_that_is_kept_on_disk_is_not_repeatable(gilroy):
    workload = """
        import os, pathlib
        PARAMS = [1, 2]
        def step(ctx):
            cached = pathlib.Path(os.environ['XDG_CACHE_HOME'], 'weights')
            if not cached.exists():
                cached.write_bytes(os.urandom(16))
            ctx.output('weights', cached.read_bytes())
    """
    run = gilroy.scenario(workload)
    run.assert_clean()
    assert run.left_unchecked("not repeatable")


def start(gilroy, *arguments, **options):
    command = [gilroy.path, "run", "--python", sys.executable, "--out", "out", *arguments]
    return subprocess.Popen(command, cwd=gilroy.folder, stdin=subprocess.DEVNULL, **options)


def test_finding_is_printed_and_stored_while_the_run_goes_on(gilroy):
    gilroy.write("work.py", "def step(ctx): 1 / 0")
    with start(gilroy, "--duration", "4m", "work.py", stdout=subprocess.PIPE, text=True) as process:
        lines = [next(process.stdout)]
        while "replay" not in lines[-1]:
            lines.append(next(process.stdout))
        is_stored = (gilroy.folder / lines[-1].split()[-1] / "finding.json").exists()
        process.terminate()
        rest = process.stdout.read()
    assert lines[0].startswith("FOUND") and "ZeroDivisionError" in lines[1] and is_stored
    assert "FOUND" not in rest and "FAIL" in rest


def test_terminal_shows_a_sighting_before_its_reruns(gilroy):
    gilroy.write("work.py", "import os\ndef step(ctx): os.abort()")
    ours, theirs = pty.openpty()
    with start(gilroy, "--fail-fast", "work.py", stdout=theirs, env={**os.environ, "TERM": "xterm"}):
        os.close(theirs)
        shown = b""
        while b"FAIL" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert b"SEEN" in shown and b"checking: " in shown


@pytest.mark.parametrize("expected", [False, True])
def test_cycle_is_printed_before_it_is_forced_unless_it_is_expected(gilroy, expected):
    workload = """
        import threading
        LOCKS, BOTH = [threading.Lock(), threading.Lock()], threading.Barrier(2)
        def step(ctx):
            with LOCKS[ctx.thread]:
                BOTH.wait()
                LOCKS[1 - ctx.thread].acquire()
    """
    run = gilroy.scenario(
        workload, threads={"inference": 2}, expect={"kind": "deadlock"} if expected else None
    )
    run.only("deadlock")
    assert run.text.startswith("SEEN") != expected
