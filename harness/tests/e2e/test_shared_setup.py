"""A slow setup is paid for once, and a workload that relies on its own setup can't tell."""

import pytest

TRIALS = 12
# The sleep is the slowness under test. Each setup leaves a line in a file.
SLOW = """
import os, queue, random, threading, time
def load():
    time.sleep(0.11)
    with open("setups", "a") as file:
        file.write("x")
def start_worker():
    asked, answers = queue.Queue(), queue.Queue()
    threading.Thread(target=lambda: [answers.put(asked.get() * 2) for _ in iter(int, 1)], daemon=True).start()
    return lambda number: asked.put(number) or answers.get()
"""
PLAIN = "def setup(ctx):\n    load()\n"
THREADED = PLAIN + "    ctx.state['double'] = start_worker()\n"
ASKS = "def step(ctx):\n    assert ctx.state['double'](2) == 4\n"


def run(gilroy, text, *arguments, **keys):
    result = gilroy.scenario(SLOW + text, *arguments, **{"trials": TRIALS, **keys})
    result.setups = len((gilroy.folder / "setups").read_text())
    result.notes = " ".join(result.scenario.get("notes", []))
    return result


def assert_clean(result, setups):
    result.assert_clean()
    assert (result.scenario["clean_trials"], result.setups) == (TRIALS, setups), result.text


@pytest.mark.parametrize("host", ["native", "python"])
def test_trials_are_forked_after_it(gilroy, any_python, host):
    text = PLAIN + "    ctx.state['n'] = 3\ndef step(ctx):\n    ctx.output('n', ctx.state['n'])\n"
    result = run(gilroy, text, python=any_python, host=host)
    assert_clean(result, setups=2)
    assert "are forked after it" in result.notes
    assert 0 < result.scenario["seconds_in_steps"] < result.scenario["seconds"]


@pytest.mark.parametrize("keys", [{}, {"threads": {"inference": 2, "churn": 1}, "host": "python"}])
def test_thread_that_serves_the_steps_keeps_the_process_warm(gilroy, keys):
    result = run(gilroy, THREADED + ASKS, steps=50, **keys)
    result.assert_clean()
    assert result.setups < TRIALS / 2 and "can't be forked" in result.notes


def test_load_at_import_that_leaves_a_thread(gilroy):
    text = "load(); load(); load(); double = start_worker()\ndef step(ctx):\n    assert double(2) == 4\n"
    result = run(gilroy, text, steps=50)
    result.assert_clean()
    assert result.setups / 3 <= 3


def test_thread_that_only_sleeps_does_not_forbid_a_fork(gilroy):
    assert "are forked after it" in run(gilroy, THREADED + "def step(ctx):\n    pass\n").notes


def test_thread_that_is_seldom_needed_gives_no_finding(gilroy):
    text = (
        THREADED + "def step(ctx):\n    ctx.seed % 3 == 1 and ctx.iteration == 2 and ctx.state['double'](1)\n"
    )
    result = run(gilroy, text, seed=2)
    result.assert_clean()
    assert "not forked after setup" in result.notes


@pytest.mark.parametrize("read", ["ctx.seed", "vars(ctx)['seed']", "getattr(ctx, 'seed')"])
def test_setup_that_reads_the_seed_sees_each_trials(gilroy, read):
    text = (
        PLAIN + f"    ctx.state['seed'] = {read}\ndef step(ctx):\n    assert ctx.state['seed'] == ctx.seed\n"
    )
    result = run(gilroy, text)
    assert_clean(result, setups=TRIALS)
    assert "reads ctx.seed" in result.notes


def test_steps_see_each_trials_seed(gilroy):
    text = THREADED + ASKS + "    print(ctx.seed, file=open('seeds', 'a'))\n"
    run(gilroy, text).assert_clean()
    assert len(set((gilroy.folder / "seeds").read_text().split())) == TRIALS


def test_setup_that_reads_its_case_has_the_first_of_each_order(gilroy):
    text = (
        f"PARAMS = [{{'n': 1}}, {{'n': 2}}]\n{PLAIN}    ctx.state['first'] = ctx.params\n"
        "def step(ctx):\n    assert ctx.iteration or ctx.state['first'] == ctx.params\n"
    )
    run(gilroy, text, "--only", "calm,orders", plan=True, steps=None, trials=6).assert_clean()


@pytest.mark.parametrize("start", [PLAIN, THREADED], ids=["forked", "warm"])
@pytest.mark.parametrize(
    "use",
    ["ctx.state['left'].pop()", "ctx.output('any', bool(ctx.state['left'] and ctx.state['left'].pop()))"],
    ids=["raises", "differs"],
)
def test_state_that_the_steps_use_up_is_no_finding(gilroy, start, use):
    asks = "ctx.state['double'](1)" if start == THREADED else "pass"
    text = start + f"    ctx.state['left'] = [1] * 3\ndef step(ctx):\n    {asks}\n    {use}\n"
    result = run(gilroy, text)
    result.assert_clean()
    assert result.scenario["clean_trials"] == TRIALS
    assert ("runs setup again" in result.notes) == (start == THREADED)
    assert not result.left_unchecked("confirmed or explained")


@pytest.mark.parametrize("threads", [1, 2])
def test_rare_wrong_result_in_a_warm_process_is_no_clean_pass(gilroy, threads):
    text = f"""{THREADED}    ctx.state['seeds'] = set()
{ASKS}    ctx.state['seeds'].add(ctx.seed)
    ctx.output('x', len(ctx.state['seeds']) < 3, expect=True)
"""
    result = run(gilroy, text, "--strict", steps=50, threads={"inference": threads})
    assert (result.status, result.findings) == (125, []), result.text
    assert result.left_unchecked("no fresh one confirmed or explained it")


def test_open_file_and_random_state_are_as_setup_left_them(gilroy):
    gilroy.write("data.txt", "abc")
    text = PLAIN + (
        "    ctx.state['file'] = os.open('data.txt', os.O_RDONLY); random.seed(5)\n"
        "def step(ctx):\n"
        "    assert os.read(ctx.state['file'], 1)\n"
        "    assert ctx.iteration or random.random() == random.Random(5).random()\n"
    )
    assert_clean(run(gilroy, text), setups=2)


def test_lock_that_setup_takes_is_free_for_the_next(gilroy):
    text = PLAIN + (
        "    import fcntl; ctx.state['lock'] = open('lock', 'w')\n"
        "    fcntl.flock(ctx.state['lock'], fcntl.LOCK_EX | fcntl.LOCK_NB)\n"
        "def step(ctx):\n    pass\n"
    )
    run(gilroy, text, "--skip", "oom", plan=True, steps=None).assert_clean()


def test_asynchronous_setup(gilroy):
    text = (
        "import asyncio\nasync def setup(ctx):\n    load(); ctx.state['queue'] = asyncio.Queue()\n"
        "async def step(ctx):\n    await ctx.state['queue'].put(1); await ctx.state['queue'].get()\n"
    )
    assert_clean(run(gilroy, text), setups=2)


@pytest.mark.parametrize("start", [PLAIN, THREADED], ids=["forked", "warm"])
def test_bug_of_a_first_call_is_found(gilroy, start):
    """The second thread comes while the first is filling the table."""
    asks = "ctx.state['double'](1)" if start == THREADED else "pass"
    text = start + (
        "def step(ctx):\n"
        "    if 'table' not in ctx.state:\n"
        "        ctx.state['table'] = []; time.sleep(0.05); ctx.state['table'].append(1)\n"
        f"    ctx.state['table'][0]; {asks}\n"
    )
    result = run(gilroy, text, "--only", "calm,threads", plan=True, steps=None, trials=3)
    assert result.only("exception")["confirmed"]


def test_crash_in_a_warm_process_is_confirmed_in_a_fresh_one_and_replays(gilroy):
    text = THREADED + ASKS + "    ctx.seed % 5 == 0 and os.abort()\n"
    result = run(gilroy, text)
    found = result.only("crash")
    assert found["confirmed"] and found["first_trial"] > 1 and found["hits"] < TRIALS
    assert gilroy("replay", result.folder / found["folder"]).returncode == 1


@pytest.mark.parametrize("start", [PLAIN, THREADED], ids=["forked", "warm"])
def test_sweep_needs_few_setups(gilroy, start):
    asks = "ctx.state['double'](1)" if start == THREADED else "pass"
    text = start + f"def step(ctx):\n    {asks}\n    bytearray(1 << 20)\n"
    oom = {"mode": "sweep", "min_size": "1MiB", "phase": "warm"}
    result = run(gilroy, text, oom=oom, steps=None)
    result.assert_clean()
    assert result.scenario["sweeps"][0]["covered"] == 1 and result.setups <= 4


def test_fork_false_gives_each_trial_its_own(gilroy):
    assert_clean(run(gilroy, PLAIN + "def step(ctx):\n    pass\n", fork=False), setups=TRIALS)


def test_setup_that_gives_an_output_is_run_for_each_trial(gilroy):
    result = run(gilroy, PLAIN + "    ctx.output('n', 1, expect=1)\ndef step(ctx):\n    pass\n")
    assert_clean(result, setups=TRIALS)
