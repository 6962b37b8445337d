"""What `gilroy inspect` does past each of its limits, and with memory that is damaged."""

import limits
from inspected import FIRST_LINE, functions, threads, waits


def test_threads_past_the_limit_are_unchecked_and_rule_out_a_standstill(bystander):
    text = f"""
        threading.stack_size(1 << 16)
        gate = threading.Lock(); gate.acquire()
        for _ in range({limits.MAX_INSPECTED_THREADS}): start(gate.acquire)
        print(flush=True), gate.acquire()
    """
    process = bystander.start(text)
    process.stdout.readline()
    run = bystander.inspect(process)
    run.assert_clean()
    assert len(threads(run)) == limits.MAX_INSPECTED_THREADS
    assert run.left_unchecked("the rest were not inspected")
    assert "more at the same place" in run.text


def test_thread_states_past_the_limit_are_unchecked(bystander):
    text = f"""
        api = ctypes.pythonapi
        api.PyInterpreterState_Main.restype = ctypes.c_void_p
        for _ in range({limits.MAX_WALKED_STATES}):
            api.PyThreadState_New(ctypes.c_void_p(api.PyInterpreterState_Main()))
        input()
    """
    run = bystander.settled(bystander.start(text), "waits in read")
    assert run.left_unchecked("thread states, and the frames of the rest")


def test_frames_past_the_limit_are_unchecked_and_the_terminal_shows_the_first(bystander):
    text = f"""
        sys.setrecursionlimit(10000)
        def dive(depth): dive(depth - 1) if depth else input()
        dive({limits.MAX_WALKED_FRAMES})
    """
    run = bystander.settled(bystander.start(text), "waits in read")
    assert run.left_unchecked("frames deep, and a lock")
    assert run.text.count(" in dive\n") == limits.MAX_TERMINAL_FRAMES
    assert "... and more in the report" in run.text


def test_long_name_is_cut_and_a_line_past_a_long_table_is_unknown(bystander):
    text = f"""
        source = "def function(x):\\n" + " x = -x\\n" * {limits.MAX_CODE_TABLE // 2} + " input()"
        exec(compile(source, "é" * {limits.MAX_READ_NAME + 1}, "exec"))
        function(1)
    """
    frame = threads(bystander.settled(bystander.start(text), "waits in read"))[0]["python_stack"][0]
    assert frame["file"] == "é" * limits.MAX_READ_NAME
    assert frame["line"] <= limits.MAX_CODE_TABLE // 2 + 1


def test_once_whose_handler_is_far_up_the_stack_has_no_recorded_owner(bystander):
    text = f"held.set_depth({limits.MAX_SEARCHED_STACK}), held.invert(*b'oo')"
    finding = bystander.finding_in(bystander.start(text)).only("deadlock")
    assert waits(finding) == ["a pthread_once", "the GIL"]
    assert "inferred from the stacks" in finding["notes"][0]


def test_frame_whose_code_is_overwritten_ends_the_stack_and_is_unchecked(bystander):
    text = """
        def outer():
            inner()
        def inner():
            ctypes.c_void_p.from_address(id(outer.__code__) + object.__basicsize__ - 8).value = id(int)
            input()
        outer()
    """
    run = bystander.settled(bystander.start(text), "waits in read")
    assert functions(threads(run)[0]["python_stack"]) == ["inner"]
    assert threads(run)[0]["python_stack"][0]["line"] == FIRST_LINE + 4
    assert run.left_unchecked("was changing, or is damaged")
