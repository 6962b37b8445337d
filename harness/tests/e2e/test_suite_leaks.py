"""A suite's tests under an audit: what is a library's leak, and what a test keeps."""

from suites import by_test, on_x86


@on_x86
def test_leak_and_falling_count_are_traced_but_not_a_tests_own_list(plan):
    tests = """
        KEPT, SHARED = [], object()
        HOLDERS = [SHARED] * 1000
        def test_leaks(): leaks.loses_block(1000)
        def test_keeps(): KEPT.append(bytes(900))
        def test_warns(): warnings.warn("again and again")
        def test_drops(): leaks.drops_reference(SHARED)
    """
    run = plan(tests, only="leaks")
    assert by_test(run) == {"test_leaks": "leak", "test_drops": "refcount"}, run.text
    assert {finding["culprit"]["function"] for finding in run.findings} == {"loses_block", "drops_reference"}


@on_x86
def test_tests_that_fill_one_static_variable_give_one_finding(plan):
    tests = "".join(f"\ndef test_{name}(): leaks.registers(0)" for name in "ab")
    assert plan(tests, only="leaks").only("leak")["hits"] == 2


def test_native_container_that_a_test_adds_to_is_no_leak(plan):
    tests = """
        from ctypes import PyDLL, c_void_p
        HEAD, malloc = c_void_p(), PyDLL(None).malloc
        malloc.restype = c_void_p
        def test_adds():
            node = malloc(64)
            c_void_p.from_address(node).value, HEAD.value = HEAD.value, node
        def test_loses(): leaks.loses_block(64)
    """
    assert by_test(plan(tests, only="leaks")) == {"test_loses": "leak"}


def test_audit_that_would_outlast_the_duration_is_left_out(plan):
    tests = "\ndef test_slow(): leaks.loses_block(1000); threading.Event().wait(0.2)"
    run = plan(tests, "--duration", "20s", only="leaks", trials=None)
    assert run.findings == [] and run.left_unchecked("too slow to audit"), run.text


def test_dictionaries_and_files_that_a_test_keeps_are_no_leak(plan):
    tests = """
        KEPT = []
        def test_keeps_dictionary(): KEPT.append({1: 1})
        def test_keeps_file():
            KEPT.append([])
            KEPT[-1].append(open(os.devnull))
        def test_loses_file(): os.open(os.devnull, os.O_RDONLY)
        def test_loses_block(): KEPT.append(open(os.devnull)); leaks.loses_block(1000)
    """
    run = plan(tests, only="leaks")
    assert by_test(run) == {"test_loses_file": "leak", "test_loses_block": "leak"} and run.left_unchecked(
        "what stays open"
    )


@on_x86
def test_descriptor_that_one_test_may_keep_is_a_leak_in_the_next(plan):
    tests = """
        KEPT = []
        def test_keeps(): KEPT.append(bytes(900)); leaks.loses_descriptor(0)
        def test_loses():
            os.pipe()
            leaks.loses_descriptor(0)
    """
    run = plan(tests, only="leaks")
    assert by_test(run) == {"test_loses": "leak"} and len(run.findings) == 2, run.text


def test_what_a_test_leaves_with_atexit_is_no_leak(gilroy, free_threaded_python, lent_pytest):
    gilroy.write("test_suite.py", "import atexit, os\ndef test_it(): atexit.register(len, str(os.getpid()))")
    run = gilroy.run(
        "--plan", "--only", "leaks", "--trials", 2, "--", "-m", "pytest", python=free_threaded_python
    )
    run.assert_clean()
    assert run.scenario["parts"] == {"leaks": 1}
