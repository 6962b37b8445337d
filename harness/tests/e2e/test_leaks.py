"""What grows or falls with each step is named, with what holds it, and a cache is no leak."""

import json
import platform

import limits
import pytest
from inspected import with_gil

SHARED = "ctx.state['table'] = bytearray(9)"


@pytest.fixture
def audit(with_leaks):
    return lambda *lines, **options: with_leaks(*lines, **{"parts": "leaks", **options})


def details(finding):
    return {detail["label"]: detail["text"] for detail in finding["details"]}


def culprit(finding):
    return finding["culprit"] and finding["culprit"]["function"]


@pytest.mark.parametrize(
    ("function", "resource", "per_step"),
    [
        ("loses_block", "memory", 16),
        ("loses_python_memory", "memory", 48),
        ("loses_mapping", "memory", 8192),
        ("loses_descriptor", "descriptors", 1),
        ("loses_thread", "threads", 1),
    ],
)
def test_each_resource_is_traced_to_its_function_and_line(audit, function, resource, per_step):
    run = audit("len([])", f"leaks.{function}(16)")
    finding = run.only("leak")
    assert (finding["leak"]["resource"], finding["leak"]["per_step"]) == (resource, per_step)
    assert (culprit(finding), finding["python"]["line"]) == (function, 6)
    assert (run.status, finding["minor"], finding["confirmed"]) == (0, True, True)
    assert "held_by" not in finding["leak"]


def test_one_line_of_a_minor_leak_names_the_function_that_python_called(audit):
    unpickle = r"pickle.loads(b'cleaks\ncalls_checker\n(I0\ntR.')"
    for line in ("leaks.calls_checker(0)", unpickle):
        assert ", beneath calls_checker\n" in audit(line, prelude="import pickle").text


def test_leak_on_the_error_path(audit):
    finding = audit("try: leaks.loses_on_error(0)", "except ValueError: pass").only("leak")
    assert (culprit(finding), finding["leak"]["blocks_per_step"]) == ("loses_on_error", 1)


def test_leak_that_needs_a_thread_to_come_and_go(gilroy, audit):
    run = audit("leaks.keeps_block_per_thread(0)")
    assert (culprit(run.only("leak")), run.findings[0]["leak"]["per_step"]) == ("keeps_block_per_thread", 200)
    assert "audit: threads" in (run.folder / run.findings[0]["folder"] / "scenario.yaml").read_text()


def test_file_that_python_keeps_open_is_one_leak(audit):
    finding = audit("FILES.append(open('/dev/null'))", prelude="FILES = []").only("leak")
    assert (finding["leak"]["resource"], finding["python"]["line"]) == ("descriptors", 5)
    assert details(finding)["open on"] == "/dev/null" and "FILES" in details(finding)["also"]


def test_object_that_nothing_holds_is_blamed_on_the_call_that_left_its_count_high(audit, any_python):
    finding = audit("leaks.wraps([1])", "leaks.loses_list(0)", python=any_python).only("leak")
    assert (culprit(finding), finding["python"]["line"], finding["leak"]["type"]) == ("loses_list", 6, "list")
    assert details(finding)["held by"].startswith("nothing")


def test_culprit_is_not_who_allocated_the_object(audit, any_python):
    lines = ["value = bytearray(500)", "leaks.wraps(value)", "leaks.keeps_reference(value)"]
    finding = audit(*lines, python=any_python).only("leak")
    assert (culprit(finding), finding["python"]["line"]) == ("keeps_reference", 7)
    assert finding["leak"]["per_step"] > 500
    assert finding["stacks"][0]["python_stack"][0]["line"] == 5


@pytest.mark.parametrize(
    ("line", "holder", "type_name"),
    [
        ("LOG.append(bytearray(100))", "the list LOG", "bytearray"),
        ("ctx.state['seen'][object()] = 1", 'the dict ctx.state["seen"]', "object"),
        ("load(ctx.iteration + 1000)", "the unbounded cache of load", None),
        ("LOG.append(None)", "the list LOG", None),
        ("ctx.state['text'] = ctx.state.get('text', '') + 'x' * 16", "the dict ctx.state", None),
        ("leaks.registers(0)", "the static variable registry", None),
        ("leaks.appends(0)", "the static variable history", None),
    ],
)
def test_holder_is_named(audit, line, holder, type_name):
    prelude = "import functools; LOG = []; load = functools.lru_cache(None)(lambda key: bytes(50))"
    finding = audit(line, prelude=prelude, setup="ctx.state['seen'] = {}", parts="calm,leaks", trials=3).only(
        "leak"
    )
    assert (finding["leak"]["held_by"], finding["python_stack"][-1]["line"]) == (holder, 5)
    assert type_name in (None, finding["leak"].get("type"))


def test_two_leaks_are_two_findings_and_the_larger_keeps_the_old_id(audit):
    run = audit("leaks.loses_block(1000)", "leaks.loses_another(0)", parts="calm", trials=1)
    by_culprit = {culprit(finding): finding for finding in run.findings}
    assert {name: len(finding["aliases"]) for name, finding in by_culprit.items()} == {
        "loses_block": 1,
        "loses_another": 0,
    }
    assert by_culprit["loses_block"]["symptom"].startswith("memory grows by about")


@pytest.mark.parametrize(
    "line",
    [
        "leaks.fills_pool(0)",
        "cycle = []; cycle.append(cycle)",
        "sys.intern(f'name {ctx.iteration % 700}')",
        "MEMO[ctx.iteration % 2000] = bytearray(64)",
        "load(ctx.iteration)",
        "leaks.returns_owned([ctx.state['table']]); leaks.wraps(ctx.state['table'])",
        "QUEUE.pop()",
    ],
)
def test_caches_pools_cycles_and_right_counts_give_no_finding(audit, line):
    prelude = "import functools, sys; MEMO = {}; QUEUE = [MEMO] * 10**5; load = functools.lru_cache(500)(str)"
    run = audit(line, prelude=prelude, setup=SHARED)
    run.assert_clean()
    assert run.scenario["unchecked"] == []


@pytest.mark.parametrize(
    ("cache", "line"),
    [
        ("__import__('functools').lru_cache(50_000)(lambda key: bytes(200))", "CACHE(ctx.iteration)"),
        ("__import__('collections').deque(maxlen=50_000)", "CACHE.append(bytes(200 + ctx.thread))"),
    ],
)
def test_growth_that_a_bounded_cache_holds_is_said_to_be_that(audit, cache, line):
    run = audit(line, prelude=f"CACHE = {cache}", parts="calm,leaks", trials=3)
    run.assert_clean()
    assert "held by a bounded cache: CACHE keeps at most 50000 entries" in run.text


def test_count_that_climbs_is_a_leak_though_no_memory_grows(audit, any_python):
    finding = audit("leaks.keeps_reference(ctx.state['table'])", setup=SHARED, python=any_python).only("leak")
    assert finding["title"] == 'keeps_reference leaks 1 reference to ctx.state["table"] with every step'
    assert (finding["leak"]["resource"], finding["leak"]["per_step"]) == ("references", 1)


@pytest.mark.parametrize(
    "call", ["drops_reference(ctx.state['table'])", "returns_borrowed([ctx.state['table']])"]
)
def test_count_that_falls_fails_the_run_before_the_object_is_freed(audit, any_python, call):
    run = audit("leaks.wraps(ctx.state['table'])", f"leaks.{call}", setup=SHARED, python=any_python)
    finding = run.only("refcount")
    assert (run.status, culprit(finding), finding["leak"]["per_step"]) == (1, call.partition("(")[0], -1)


def test_two_calls_that_leak_one_object_are_two_findings(audit):
    run = audit("leaks.keeps_reference(KEY)", "leaks.keeps_two_references(KEY)", prelude="KEY = [1]")
    amounts = {culprit(finding): finding["leak"]["per_step"] for finding in run.findings}
    assert amounts == {"keeps_reference": 1, "keeps_two_references": 2}


def test_reference_that_a_later_call_gives_back_is_not_the_leak(audit):
    lines = ["leaks.keeps_reference(KEY)", "leaks.drops_reference(KEY)", "leaks.keeps_reference(KEY)"]
    assert audit(*lines, prelude="KEY = [1]").only("leak")["python"]["line"] == 7


@pytest.mark.parametrize("size", [10**5, 2_200_000])
def test_count_that_a_list_and_an_array_let_fall_together_is_right(audit, size):
    prelude = f"import numpy; KEY = object(); TODO = [KEY] * 10**5; DONE = numpy.full({size}, KEY)"
    run = audit("TODO.pop()", "DONE[len(TODO)] = 1.5", prelude=prelude)
    run.assert_clean()
    assert run.scenario["unchecked"] == []


def test_native_stack_that_is_being_emptied_is_no_finding(audit):
    run = audit("leaks.pops(0)", prelude="KEY = object()", setup="leaks.pushes_many(KEY)")
    assert run.findings == [] and run.left_unchecked("a native container being emptied")


def test_object_that_the_next_step_replaces_is_freed_as_usual(audit):
    lines = ["ctx.state['view'] = None", "DATA.append(0)", "DATA.pop()"]
    lines += ["ctx.state['view'] = memoryview(DATA)", "leaks.loses_another(0)"]
    run = audit(*lines, prelude="DATA = bytearray(9)")
    assert (culprit(run.only("leak")), run.scenario["unchecked"]) == ("loses_another", [])


def test_step_that_raises_only_in_the_audit_leaves_leaks_unchecked(audit):
    run = audit("ARRAY.resize(8)", "leaks.loses_another(0)", prelude="import numpy; ARRAY = numpy.zeros(4)")
    assert run.left_unchecked("A step raised an exception in the audit")


def test_holder_that_evicts_is_no_leak_beside_one_with_the_same_origin(audit):
    prelude = "KEPT = []; RECENT = []"
    lines = ["for each in KEPT, RECENT: each.append(bytearray(100))", "del RECENT[:-500]"]
    assert audit(*lines, prelude=prelude).only("leak")["leak"]["held_by"] == "the list KEPT"


def test_crash_after_a_count_has_fallen_is_that_finding_and_still_meets_expect(with_leaks):
    lines = ["leaks.drops_reference(ctx.state['table'])", "ctx.state['table'].count(0)"]
    run = with_leaks(*lines, setup=SHARED, memory_checks=True, trials=2, expect={"kind": "crash"})
    assert (run.status, culprit(run.only("refcount")), run.findings[0]["hits"]) == (0, "drops_reference", 2)


def test_short_audit_of_a_hurried_run_names_the_same_line_and_no_cache(with_leaks, either_watch):
    lines = ["KEPT.append(bytearray(99)); del KEPT[:-5000]", "leaks.drops_reference(ctx.state['table'])"]
    keys = {"setup": SHARED, "prelude": "KEPT = []", "memory_checks": True, "trials": 1}
    whole, short = (
        with_leaks(*lines, "ctx.state['table'].count(0)", arguments=arguments, **keys).only("refcount")
        for arguments in ([], ["--fail-fast"])
    )
    assert (short["id"], short["culprit"]) == (whole["id"], whole["culprit"]) and short["culprit"]["line"]
    assert short["leak"]["steps"][-1] < 1000 < whole["leak"]["steps"][-1]


def test_borrowed_reference_to_a_short_lived_object(gilroy, with_leaks):
    lines = ["leaks.returns_owned([bytearray(9)])", "leaks.returns_borrowed([bytearray(9)]).count(0)"]
    run = with_leaks(*lines, memory_checks=True, trials=1)
    finding = run.only("refcount")
    assert finding["title"] == "returns_borrowed returns a reference to a bytearray that it does not own"
    assert finding["python"]["line"] == 6
    assert gilroy.results_of("replay", run.folder / finding["folder"]).status == 1


def test_fail_on_makes_a_leak_fail_the_run_and_its_replay(gilroy, audit):
    assert audit("leaks.loses_another(0)", fail_on="leak", trials=1).status == 1
    run = audit("leaks.loses_another(0)", arguments=["--fail-on", "oom,Leak"], trials=1)
    assert (run.status, run.only("leak")["minor"]) == (1, False)
    assert gilroy.results_of("replay", run.folder / run.findings[0]["folder"]).summary["replay"]["exact"]
    refused = gilroy("run", "--fail-on", "leek", "case.yaml")
    assert refused.returncode == 2 and 'not "leek"' in refused.stderr


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"audit": "steps", "threads": {"inference": 2}}, "audit does not go with several threads"),
        ({"fill": 255, "memory_checks": True}, "fill does not go with memory_checks"),
        ({"fill": 256}, "255"),
        ({"fail_on": ["leek"]}, "leak"),
    ],
)
def test_bad_keys_are_refused(gilroy, keys, words):
    gilroy.write("work.py", "def step(ctx): pass")
    gilroy.write("case.yaml", json.dumps({"workload": "work.py", **keys}))
    done = gilroy("run", "case.yaml")
    assert done.returncode == 2 and "case.yaml:1:" in done.stderr and words in done.stderr, done.stderr


def test_too_many_leaks_are_unchecked(with_leaks):
    prelude = f"ALL = [bytearray(1) for _ in range({limits.MAX_LEAKS + 1})]"
    run = with_leaks("for each in ALL: leaks.keeps_reference(each)", prelude=prelude, audit="steps")
    assert run.left_unchecked("things grew with each step")


def test_too_many_objects_and_blocks_are_unchecked(with_leaks):
    count = max(limits.MAX_CENSUS_OBJECTS, limits.MAX_LEDGER_BLOCKS)
    run = with_leaks(
        "__import__('os')._exit(0)", prelude=f"ALL = [object() for _ in range({count})]", audit="steps"
    )
    assert run.left_unchecked("the reference counts of the rest were not watched")
    assert run.left_unchecked("gilroy did not follow the rest")


def test_too_many_places_are_unchecked(with_leaks):
    """Each path through the recursion is a Python stack of its own."""
    depth = (max(limits.MAX_ORIGINS, limits.MAX_PYTHON_PLACES) // 2).bit_length()
    prelude = "exec('def fork(n):\\n bytearray(9)\\n n and fork(n - 1)\\n n and fork(n - 1)')"
    run = with_leaks(f"if ctx.iteration == 6: fork({depth})", prelude=prelude, audit="steps")
    assert run.left_unchecked("more places than gilroy can list")


def test_search_for_the_unbalanced_call_gives_up_and_says_so(with_leaks):
    """Python's own function takes the reference, and the step dawdles once its calls are followed."""
    lines = [
        "INCREF(ctx.state['table'])",
        "leaks.wraps(0)",
        f"if is_followed(): time.sleep({limits.MAX_BALANCE_SECONDS / 2 + 0.1})",
    ]
    prelude = (
        "import ctypes, time; word = ctypes.c_long.from_address; "
        "count_of = lambda value: memoryview(word(id(value))).cast('B').cast('l'); "
        "INCREF = lambda value: count_of(value).__setitem__(0, count_of(value)[0] + 1); "
        "code = word(word(id(leaks.wraps) + 16).value + 8).value; "
        "is_followed = lambda: ctypes.c_ubyte.from_address(code).value == 0xcc"
    )
    run = with_leaks(*lines, prelude=prelude, setup=SHARED, audit="steps", timeout="60s")
    assert run.left_unchecked("no native call was found")


def test_deallocator_that_keeps_its_type_is_one_finding_wherever_instances_are_made(audit, any_python):
    if with_gil(any_python):
        pytest.skip("each thread keeps its own count of a type")
    lines = ["Handle()", "Handle(); leaks.loses_block(16)"]
    run = audit(*lines, prelude="Handle = leaks.makes_type(True)", python=any_python)
    found = {culprit(finding): finding for finding in run.findings}
    assert sorted(found) == ["forgets_type", "loses_block"], run.text
    assert found["forgets_type"]["leak"]["per_step"] == 2
    assert found["forgets_type"]["title"].endswith("one for each instance")


def test_deallocator_is_named_where_only_the_collector_frees_its_instances(audit):
    run = audit("cycle = [Handle()]; cycle.append(cycle)", prelude="Handle = leaks.makes_type(True)")
    assert culprit(run.only("leak")) == "forgets_type"


def test_class_is_not_released_by_the_deallocator_that_it_inherits(audit):
    finding = audit("Mine()", prelude="Mine = type('Mine', (leaks.makes_type(True),), {})").only("leak")
    assert culprit(finding) == "forgets_type"


def test_right_deallocator_is_not_blamed_for_a_call_that_keeps_the_type(audit):
    run = audit("Handle(); leaks.keeps_reference(Handle)", prelude="Handle = leaks.makes_type(False)")
    assert culprit(run.only("leak")) == "keeps_reference"


def test_static_types_deallocator_is_not_blamed_for_a_class_that_derives_from_it(audit):
    prelude = "import numpy; Mine = type('Mine', (numpy.ndarray,), {})"
    run = audit("Mine(3); leaks.keeps_reference(Mine)", prelude=prelude)
    assert culprit(run.only("leak")) == "keeps_reference"


@pytest.mark.parametrize("content", ["ctx.state['table']", "bytearray(500)"])
def test_deallocator_that_forgets_a_field_is_named(audit, any_python, content):
    lines = [f"leaks.boxes({content})", f"leaks.boxes_for_ever({content})"]
    finding = audit(*lines, setup=SHARED, python=any_python).only("leak")
    assert (culprit(finding), finding["python"]["line"]) == ("frees_box", 6)


def test_deallocator_is_not_blamed_for_what_its_object_only_borrowed(audit):
    keep = "ctypes.pythonapi.Py_IncRef(ctypes.py_object(ctx.state['table']))"
    elsewhere = f"thread = threading.Thread(target=lambda: {keep}); thread.start(); thread.join()"
    run = audit(
        "leaks.lends(ctx.state['table'])", elsewhere, setup=SHARED, prelude="import ctypes, threading"
    )
    assert culprit(run.only("leak")) is None


def test_setter_that_keeps_a_reference_is_named(audit, any_python):
    finding = audit("leaks.boxes(0).label = ctx.state['table']", setup=SHARED, python=any_python).only("leak")
    assert culprit(finding) == "sets_label"


def test_reference_in_thread_local_storage_is_traced_to_its_call(audit):
    finding = audit("leaks.keeps_reference_per_thread(ctx.state['table'])", setup=SHARED).only("leak")
    assert culprit(finding) == "keeps_reference_per_thread"
    assert finding["title"].endswith("with every step on a new thread")
    assert "74889a27" in finding["aliases"], "the id that it had with no culprit"


def test_cythons_glue_is_not_the_culprit(audit):
    finding = audit("call(0)", prelude="call = leaks.glues(leaks.loses_list)").only("leak")
    assert culprit(finding) == "loses_list"


def test_all_that_one_call_abandons_is_one_finding_led_by_the_most(audit):
    finding = audit("leaks.abandons_encoder(0)").only("leak")
    assert (culprit(finding), details(finding)["also"]) == ("open_window", "100 bytes from open_table")
    assert audit("leaks.opens_table(0)").only("leak")["id"] in finding["aliases"]
    assert audit("leaks.abandons_encoder(0)", expect={"culprit": "open_table"}).status == 0


def test_largest_of_one_functions_leaks_leads_and_the_rest_have_their_lines(audit):
    finding = audit("leaks.loses_block(16)", "leaks.loses_block(700)").only("leak")
    assert (finding["python"]["line"], details(finding)["also"]) == (6, "16 bytes at work.py:5")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the planted code is x86-64's")
def test_generated_code_goes_by_its_python_line(audit):
    run = audit("leaks.loses_block_in_generated_code(0)", "leaks.loses_block_in_generated_code(0)")
    assert sorted(finding["title"] for finding in run.findings) == [
        f"generated code at work.py:{line} leaks 64 bytes with every step" for line in (5, 6)
    ]


def test_librarys_own_python_line_is_named(gilroy, audit, compile_native):
    gilroy.write("site-packages/wrapper.py", "import leaks\ndef wrap(): leaks.loses_block(16)")
    path = [str(compile_native("leaks.c")), "site-packages"]
    finding = audit("wrapper.wrap()", prelude="import wrapper", path=path).only("leak")
    assert details(finding)["through"] == "wrap, at wrapper.py:2"


def test_function_that_made_a_lost_object_is_named_beside_the_call(audit):
    finding = audit("leaks.keeps_reference(leaks.wraps(0))").only("leak")
    assert (culprit(finding), details(finding)["made by"]) == ("keeps_reference", "wraps in leaks.so")


def test_caches_that_one_call_of_a_package_fills_are_one_finding(gilroy, audit, compile_native):
    text = "A, B = [], []\ndef keep():\n    A.append(bytearray(900))\n    B.append(bytearray(50))"
    gilroy.write("site-packages/keeper.py", text)
    path = [str(compile_native("leaks.c")), "site-packages"]
    finding = audit("keeper.keep()", prelude="import keeper", path=path).only("leak")
    assert "keeper.A" in finding["title"] and "keeper.B" in details(finding)["also"]
