"""A description past a limit is cut short, and the finding stays."""

import json
import os
import re
import subprocess
import sys

import limits
import pytest
from stored_runs import finding, frame, scenario, store


def crash_of(gilroy, *lines):
    program = gilroy.write("main.py", "\n".join(["import ctypes, os, signal, tempfile, threading", *lines]))
    return gilroy.run("--", program).only("crash")


def test_native_frames(planted):
    assert len(planted("overflows_stack").only("crash")["stack"]) == limits.MAX_FRAMES


def test_frames_of_a_blocks_history(gilroy, compile_native):
    workload = f"""
        import bugs
        def step(ctx, depth={limits.MAX_BLOCK_FRAMES}):
            list(map(step, [ctx], [depth - 1])) if depth else bugs.uses_after_free()
    """
    run = gilroy.scenario(workload, memory_checks=True, path=[str(compile_native("bugs.c"))])
    stacks = run.only("crash")["stacks"]
    assert [len(stack["stack"]) for stack in stacks[:2]] == [limits.MAX_BLOCK_FRAMES] * 2


def test_python_frames_and_the_tests_name(gilroy):
    name = "f" * 200
    found = crash_of(
        gilroy,
        f"os.environ['PYTEST_CURRENT_TEST'] = 't' * {limits.MAX_TEST_NAME + 1}",
        f"def {name}(depth): {name}(depth - 1) if depth else os.abort()",
        f"{name}({limits.MAX_PYTHON_STACK // len(name) + 1})",
    )
    assert {entry["function"] for entry in found["python_stack"]} == {name}
    assert len(found["python_stack"]) <= limits.MAX_PYTHON_STACK // len(name)
    assert found["test"] == "t" * limits.MAX_TEST_NAME


def test_exception(gilroy):
    workload = f"""
        def step(ctx, depth={limits.MAX_TRACEBACK_FRAMES}):
            if depth:
                step(ctx, depth - 1)
            raise ValueError("@" * {limits.MAX_EXCEPTION_TEXT + 1})
    """
    found = gilroy.scenario(workload).only("exception")
    assert found["title"] == "ValueError: " + "@" * limits.MAX_TITLE_MESSAGE
    assert len(found["python_stack"]) == limits.MAX_TRACEBACK_FRAMES
    assert found["output"] == "@" * (limits.MAX_EXCEPTION_TEXT - 1) + "\n"


def test_message_of_a_cpp_exception(gilroy):
    throw = "ctypes.CDLL('libstdc++.so.6')._ZSt21__throw_runtime_errorPKc"
    found = crash_of(gilroy, f"{throw}(b'@' * {limits.MAX_CXX_MESSAGE + 1})")
    assert {"label": "what()", "text": "@" * limits.MAX_CXX_MESSAGE} in found["details"]


@pytest.mark.parametrize(
    ("prelude", "most"),
    [
        ("", limits.MAX_KEPT_OUTPUT),
        ("file = tempfile.TemporaryFile(); os.dup2(file.fileno(), 2)", limits.MAX_CAPTURED_BYTES),
    ],
)
def test_last_output(gilroy, prelude, most):
    found = crash_of(gilroy, prelude, f"os.write(2, b'first' + b'@' * {most})", "os.abort()")
    assert found["output"].strip() == "@" * most


def test_crash_does_not_wait_for_a_thread_that_gives_its_stack_late(gilroy):
    found = crash_of(
        gilroy,
        "ready = threading.Barrier(3)",
        "def answers(): ready.wait(); threading.Event().wait()",
        "def is_deaf():",
        "    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())",
        f"    ready.wait(); threading.Event().wait({60 * limits.MAX_DUMP_SECONDS})",
        "    signal.pthread_sigmask(signal.SIG_SETMASK, []); threading.Event().wait()",
        "for target in [answers, is_deaf]: threading.Thread(target=target).start()",
        "ready.wait(); os.abort()",
    )
    functions = {entry["function"] for stack in found["stacks"] for entry in stack["python_stack"]}
    assert functions & {"answers", "is_deaf"} == {"answers"}


def test_name_of_a_thread(gilroy):
    found = crash_of(
        gilroy,
        "PR_SET_NAME = 15",
        f"def crash(): ctypes.CDLL(None).prctl(PR_SET_NAME, b'@' * {limits.MAX_THREAD_NAME + 1}); os.abort()",
        "threading.Thread(target=crash).start()",
    )
    assert found["thread"].count("@") == limits.MAX_THREAD_NAME


def test_name_of_a_thread_that_raises_is_whole(gilroy):
    workload = """
        import threading
        def step(ctx):
            thread = threading.Thread(target=lambda: 1 / 0, name="@" * 1000)
            thread.start(), thread.join()
    """
    found = gilroy.scenario(workload, steps=1).only("exception")
    assert f'thread \\"{"@" * 1000}\\"' in json.dumps(found)


@pytest.mark.parametrize(
    ("message", "is_read"),
    [
        (f"'a\\n' * {limits.MAX_MESSAGE_LINES - 1} + 'a'", True),
        (f"'a\\n' * {limits.MAX_MESSAGE_LINES} + 'a'", False),
        (f"'a' * {limits.MAX_KEPT_OUTPUT - 1000}", True),
        (f"'a' * {limits.MAX_KEPT_OUTPUT}", False),
    ],
)
def test_traceback_of_a_program(gilroy, message, is_read):
    found = gilroy.run("--", "-c", f"raise ValueError({message})").only("exception")
    assert found["title"].startswith("ValueError: a" if is_read else "the program exits with status 1")


def test_message_and_report_of_a_failed_test(gilroy):
    suite = f"""
        def test_it():
            print("#" * {limits.MAX_TEST_REPORT})
            raise ValueError("<" + "@" * {limits.MAX_TEST_MESSAGE} + ">")
    """
    gilroy.write("test_suite.py", suite)
    pytest_itself = [sys.executable, "-m", "pytest", "-p", "gilroy.pytest_plugin", "--gilroy-journal=journal"]
    variables = {**os.environ, "PYTHONPATH": str(gilroy.path.with_name("python"))}
    subprocess.run(pytest_itself, cwd=gilroy.folder, env=variables, capture_output=True, check=False)
    failure = json.loads((gilroy.folder / "journal").read_text().splitlines()[1])
    half = "@" * (limits.MAX_TEST_MESSAGE // 2 - 1)
    assert failure["message"] == f"<{half} [...] {half}>"
    assert [len(part) for part in failure["text"].split(" [...] ")] == [limits.MAX_TEST_REPORT // 2] * 2


def test_threads_of_a_standstill(gilroy):
    workload = "import threading\ndef step(ctx):\n    threading.Event().wait()\n"
    found = gilroy.scenario(workload, threads={"inference": limits.MAX_LISTED_THREADS + 5}).only("deadlock")
    assert len(found["cycle"]) == limits.MAX_LISTED_WAITS
    titles = [stack["title"] for stack in found["stacks"]]
    alone = [title for title in titles if re.fullmatch(r"inference thread \d+", title)]
    assert not [title for title in titles if "worker" in title], "two threads claimed one slot"
    assert len(alone) + 1 == limits.MAX_LISTED_THREADS  # with the finding's own


def test_threads_beside_a_crash(gilroy):
    found = crash_of(
        gilroy,
        f"for i in range({limits.MAX_LISTED_THREADS + 1}):",
        "    exec(f'def waits_{i}(): ready.set(); threading.Event().wait()'); ready = threading.Event()",
        "    threading.Thread(target=globals()[f'waits_{i}']).start(); ready.wait()",
        "os.abort()",
    )
    assert len(found["stacks"]) == limits.MAX_LISTED_THREADS


@pytest.fixture
def far(gilroy, compile_native):
    library = compile_native("far.c", "-fno-semantic-interposition") / "far.so"

    def run(*lines):
        prelude = f"import ctypes\nfar = ctypes.PyDLL({str(library)!r})\ndef step(ctx):"
        return gilroy.scenario("\n    ".join([prelude, *lines]), steps=1)

    return run


@pytest.mark.parametrize(
    ("past", "releaser"), [(0, "allocates_after_nested_releases"), (1, "nests_releases")]
)
def test_nested_releases_of_the_gil(far, past, releaser):
    run = far(f"far.allocates_after_nested_releases({limits.MAX_NESTED_RELEASES - 1 + past})")
    assert run.only("gil-violation")["culprit"]["function"] == "allocates_after_nested_releases"
    assert f"released by {releaser}" in run.text


@pytest.mark.parametrize(
    ("targets", "delay", "culprit"),
    [
        (limits.MAX_FOLLOWINGS - 1, 100, "tail_deleter"),
        (limits.MAX_FOLLOWINGS, 100, "thunk"),
        (0, limits.MAX_FOLLOWED_INSTRUCTIONS, "thunk"),
    ],
)
def test_following_a_call_through_a_pointer(far, targets, delay, culprit):
    run = far(
        "far.calls_unlocked(far.thunk, 0)",
        f"for i in range({targets}): far.calls_unlocked([far.keeps, far.also_keeps][i % 2], 0)",
        f"far.calls_unlocked(far.thunk, {delay})",
    )
    assert run.only("gil-violation")["culprit"]["function"] == culprit


def test_address_of_a_thread_state_is_used_again_only_after_those_that_are_held(gilroy):
    workload = f"""
        import ctypes
        ctypes.pythonapi.PyThreadState_Get.restype = ctypes.c_void_p
        def step(ctx):
            with open({str(gilroy.folder / "states")!r}, "a") as file:
                print(ctypes.pythonapi.PyThreadState_Get(), file=file)
    """
    gilroy.scenario(workload, host="callback", steps=20 * limits.MAX_HELD_STATES).assert_clean()
    states = (gilroy.folder / "states").read_text().split()
    assert len(set(states[: limits.MAX_HELD_STATES + 1])) == limits.MAX_HELD_STATES + 1
    assert len(set(states)) < len(states)


@pytest.mark.parametrize("claim", ["", ", expect=0"])
def test_output_that_differs_again_and_again_hides_no_other(gilroy, claim):
    workload = f"""
        def step(ctx):
            ctx.output("often", ctx.iteration{claim})
            ctx.output("last", int(ctx.iteration > {limits.MAX_DIFFERENCES + 1}){claim})
    """
    run = gilroy.scenario(workload, steps=limits.MAX_DIFFERENCES + 3)
    assert sorted(found["mismatch"]["output"] for found in run.findings) == ["last", "often"]


def test_remarks_of_a_replay(gilroy):
    workload = """
        import os
        def step(ctx):
            raise type(f"Error{ctx.iteration}", (Exception,), {}) if "OTHERS" in os.environ else KeyError
    """
    run = gilroy.scenario(workload, steps=limits.MAX_REPLAY_OTHERS + 2)
    document = run.folder / run.only("exception")["folder"] / "finding.json"
    record = json.loads(document.read_text())
    record["environment"]["packages"] = {f"gone{i}": "1" for i in range(limits.MAX_REPLAY_DIFFERENCES + 1)}
    document.write_text(json.dumps(record))
    replay = gilroy.results_of("replay", document.parent, "--trials", 1, env={**os.environ, "OTHERS": "1"})
    assert len(replay.summary["replay"]["differences"]) == limits.MAX_REPLAY_DIFFERENCES
    assert replay.text.count("Another finding showed") == limits.MAX_REPLAY_OTHERS


def test_missing_shards(gilroy, tmp_path):
    store(tmp_path / "run", scenario("one"), shard={"index": 1, "count": limits.MAX_NAMED_SHARDS + 3})
    result = gilroy("merge", "--out", "all", "run")
    assert (result.returncode, result.stdout.count(" is missing.")) == (125, limits.MAX_NAMED_SHARDS)
    assert "2 more shards are missing" in result.stdout


def report(gilroy, *findings, options=(), **members):
    store(gilroy.folder / "run", scenario("one", *findings, **members))
    return gilroy("report", *options, "run").stdout


def crashes(count, title="it crashes"):
    return [finding(f"{i:08x}", "crash", title) for i in range(count)]


def clipped(text, sign):
    """The width of the one run of this sign, with what marks it as cut."""
    (cut,) = re.findall(f"{sign}+(?:…|\\.\\.\\.)", text)
    return len(cut)


def test_findings_in_the_terminal(gilroy):
    text = report(gilroy, *crashes(limits.MAX_IN_FULL + limits.MAX_ONE_LINERS + 1, "@" * 200))
    assert text.count("gilroy replay") == limits.MAX_IN_FULL
    lines = re.findall("also fails +(.*)", text)
    assert [len(line) for line in lines] == [limits.MAX_ONE_LINER_WIDTH] * limits.MAX_ONE_LINERS
    assert "and 1 more in the report, 1 of them failing" in text


def test_one_finding_in_the_terminal(gilroy):
    members = {
        "culprit": frame("F" * (limits.MAX_FUNCTION_NAME + 1)),
        "cycle": [{"thread": "a", "waits_for": "a lock"}] * (limits.MAX_TERMINAL_EVIDENCE + 2),
        "places": [{"function": "f", "hits": 1}] * (limits.MAX_SHOWN_PLACES + 3),
        "output": "said\n" * limits.MAX_TERMINAL_OUTPUT + "@" * (limits.MAX_OUTPUT_WIDTH + 1),
    }
    text = report(gilroy, finding("aaaaaaaa", "crash", "it crashes", **members))
    assert clipped(text, "F") == limits.MAX_FUNCTION_NAME
    assert text.count("waits for a lock") == limits.MAX_TERMINAL_EVIDENCE
    assert "and 2 more in the report" in text
    assert "f, f and 3 more\n" in text
    assert text.count("| said") == limits.MAX_TERMINAL_OUTPUT - 1
    assert clipped(text, "@") == limits.MAX_OUTPUT_WIDTH


def test_pictures_in_the_page(gilroy, tmp_path):
    images = {role: f"{role}.png" for role in ["expected", "actual"]}
    run = store(tmp_path / "run", scenario("one", finding("a", "mismatch", "x", mismatch={"images": images})))
    for name in images.values():
        os.truncate(run / "findings/a" / name, limits.MAX_PAGE_PICTURES // 2 + 1)
    gilroy("report", "run")
    assert (run / "report.html").read_text().count('<img id="picture-') == 1


def test_rows_in_markdown(gilroy):
    gaps = [{"what": "outputs", "why": f"Gap {i}."} for i in range(limits.MAX_MARKDOWN_ROWS + 2)]
    text = report(gilroy, *crashes(limits.MAX_MARKDOWN_ROWS + 1), options=["--markdown"], unchecked=gaps)
    assert text.count("| failed |") == text.count("| unchecked |") == limits.MAX_MARKDOWN_ROWS
    assert "| and 1 more |" in text
    assert "| and 2 more |" in text


def test_files_and_output_in_markdown(gilroy, tmp_path):
    output = "said\n" * (limits.MAX_MARKDOWN_OUTPUT + 1)
    store(tmp_path / "run", scenario("one", finding("a", "crash", "it crashes", output=output)))
    folder = "run/findings/a/workload/"
    gilroy.write(folder + "a.py", "#" * (limits.MAX_MARKDOWN_FILE + 1))
    for i in range(limits.MAX_MARKDOWN_FILES):
        gilroy.write(f"{folder}b{i}.py", "pass\n")
    gilroy.write(folder + "d/" * (limits.MAX_MARKDOWN_DEPTH - 1) + "near.py", "pass\n")
    gilroy.write(folder + "d/" * limits.MAX_MARKDOWN_DEPTH + "far.py", "pass\n")
    text = gilroy("report", "--markdown", "run/findings/a").stdout
    assert text.count("said\n") == limits.MAX_MARKDOWN_OUTPUT
    assert "**workload/a.py** does not fit here" in text
    files = text.partition("### Without gilroy")[0]
    assert files.count("```python") == limits.MAX_MARKDOWN_FILES - 2  # less the scenario and a.py
    assert "near.py" in text
    assert "far.py" not in text
