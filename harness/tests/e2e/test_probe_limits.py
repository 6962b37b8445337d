"""A limit in the probe is listed as unchecked once something is dropped, and not before."""

import platform
import shutil
import subprocess

import limits
import pytest

LIBC = """
import ctypes
libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
libc.malloc.argtypes = [ctypes.c_size_t]
libc.free.argtypes = [ctypes.c_void_p]
"""


@pytest.mark.parametrize("host", ["native", "callback", "python"])
def test_healthy_run_leaves_nothing_unchecked(gilroy, host):
    workload = "def step(ctx):\n    ctx.output('sum', sum(range(100)))\n"
    threads = {"inference": 2, "churn": 2}
    run = gilroy.scenario(workload, host=host, threads=threads, steps=100, memory_checks=True)
    run.assert_clean()
    assert run.scenario["unchecked"] == []


@pytest.fixture
def library(tmp_path_factory):
    """Builds C text, and gives the line that loads it as `lib`."""

    def build(text):
        path = tmp_path_factory.mktemp("library") / "library.so"
        command = ["cc", "-shared", "-fPIC", "-w", "-xc", "-", "-o", path]
        subprocess.run(
            command, input=f"#include <stdlib.h>\n#include <malloc.h>\n{text}", text=True, check=True
        )
        return f"{LIBC}lib = ctypes.CDLL({str(path)!r})\n"

    return build


NOISE = "1 + ctx.iteration * 1e-15"


def test_wrong_value_after_many_right_ones(gilroy):
    """Each goes wrong in a step of its own, so as to be a finding. Reruns go right, which keeps them few."""
    workload = f"""
        import os
        is_first = not os.path.exists("ran")
        open("ran", "w").close()
        def step(ctx):
            noise, at = {NOISE}, ctx.iteration * is_first
            ctx.output("far", 2.0 if at == 400 else noise)
            ctx.output("near", 1 + 1e-8 if at == 401 else noise)
            ctx.output("swapped", [2.0, noise] if at == 402 else [noise, 2.0])
            ctx.output("expect", 2.0 if at == 403 else noise, expect=1 - 1e-15)
            ctx.output("onward", noise if at < 404 else float(at))
    """
    run = gilroy.scenario(workload, steps=500)
    wrong = sorted(found["mismatch"]["output"] for found in run.findings)
    assert wrong == ["expect", "far", "near", "onward", "swapped"]
    assert run.scenario["unchecked"] == []


@pytest.mark.parametrize("past", [0, 1])
def test_distinct_values_of_an_output(gilroy, past):
    steps = 24 + limits.MAX_VARIANTS + past
    run = gilroy.scenario(f"def step(ctx):\n    ctx.output('x', {NOISE})\n", steps=steps)
    run.assert_clean()
    assert run.left_unchecked("changed more than 10000 times") == past


def test_outlier_is_compared_after_the_room_is_full(gilroy):
    """Only the first trial fills it, which spares the reruns."""
    workload = f"""
        import os
        def step(ctx):
            if ctx.iteration == 1 and not os.path.exists("filled"):
                open("filled", "w").close()
                for number in range(24 + {limits.MAX_VARIANT_BYTES >> 20}):
                    ctx.output("filler", number.to_bytes(2, "big") + bytes((1 << 20) - 2))
            ctx.output("x", 2.0 if ctx.iteration == 30 else {NOISE})
    """
    run = gilroy.scenario(workload, steps=31)
    assert run.only("mismatch")["mismatch"]["output"] == "x"
    assert run.left_unchecked("filled the room")


@pytest.mark.parametrize(("share", "dropped"), [(0.5, False), (1, True)])
def test_outputs_that_are_told_apart(gilroy, share, dropped):
    """Each takes one place for its name, and one for its value."""
    workload = f"""
        def step(ctx):
            for number in range(ctx.iteration * {int(share * limits.MAX_VALUE_HASHES) // 2 + 1}):
                ctx.attrs(str(number), {{}})
    """
    assert gilroy.scenario(workload, steps=2).left_unchecked("than gilroy tells apart") == dropped


@pytest.mark.parametrize(("share", "dropped"), [(0.5, False), (1, True)])
def test_records_of_one_process(gilroy, share, dropped):
    workload = f"def step(ctx):\n    ctx.attrs('op', {{'a': 'x' * {int(share * limits.LOG_CAPACITY)}}})\n"
    assert gilroy.scenario(workload, steps=1).left_unchecked("A trial recorded more") == dropped


def test_bytes_of_outputs(gilroy):
    workload = f"""
        def step(ctx):
            ctx.output("small", b"x")
            ctx.output("large", bytes({limits.MAX_OUTPUT_BYTES}))
    """
    assert gilroy.scenario(workload, steps=1).left_unchecked("more distinct outputs")


@pytest.mark.parametrize("past", [0, 1])
def test_read_locks_held_at_once(gilroy, past):
    workload = f"""{LIBC}
locks = [ctypes.create_string_buffer(128) for _ in range({limits.MAX_READ_LOCKS + past})]
def step(ctx):
    for function in [libc.pthread_rwlock_rdlock, libc.pthread_rwlock_unlock]:
        for lock in locks:
            function(lock)
"""
    assert gilroy.scenario(workload).left_unchecked("read locks at once") == past


@pytest.mark.parametrize(
    ("count", "size", "words"),
    [
        (limits.MAX_LIVE_FENCES + 1, 8, "more than 12000 blocks in use"),
        (1, limits.MAX_FENCED_SIZE + 1, "block of over 67108864 bytes"),
        ((limits.MAX_FENCED_GIB << 30) // limits.MAX_FENCED_SIZE, limits.MAX_FENCED_SIZE, "had no room"),
    ],
)
@pytest.mark.parametrize("checked", [False, True])
def test_blocks_left_unfenced(gilroy, count, size, words, checked):
    workload = f"""{LIBC}
libc.calloc.restype = ctypes.c_void_p
def step(ctx):
    for block in [libc.calloc(1, {size}) for _ in range({count})]:
        libc.free(block)
"""
    assert gilroy.scenario(workload, steps=1, memory_checks=checked).left_unchecked(words) == checked


CYCLE = """
int cycle(int count, int size) {
    while (count--) {
        char *block = calloc(1, size);
        if (block[0] || block[size - 1]) abort();
        block[0] = block[size - 1] = 1 | (malloc_usable_size(block) == size && block[size + 15]);
        free(block);
    }
}
char *kept;
void begin(void) { *(kept = malloc(32)) = 7; }
void nothing(void) { if (*kept != 7) abort(); free(kept); }
void overruns(void) { ((char *)malloc(32))[39] = 0; }
void uses_freed(void) { char *block = malloc(32); free(block); cycle(100, 32); *block = 0; }
void frees_twice(void) { char *block = malloc(32); free(block); free(block); }
"""


@pytest.mark.parametrize(
    ("act", "words"),
    [
        ("nothing", None),
        ("overruns", "past the end"),
        ("uses_freed", "after it was"),
        ("frees_twice", "twice"),
    ],
)
def test_memory_checks_go_on_after_laps_of_the_arena(gilroy, library, act, words):
    steps = f"def step(ctx):\n    lib.begin(), lib.cycle(700, 60 << 20), lib.{act}()\n"
    run = gilroy.scenario(library(CYCLE) + steps, steps=1, memory_checks=True)
    assert run.scenario["unchecked"] == []
    if words:
        assert words in run.only("crash")["title"]
    else:
        run.assert_clean()


def test_threads_share_the_arena_over_many_laps(gilroy, library):
    steps = "def step(ctx):\n    lib.cycle(50, 32), lib.cycle(50, 60 << 20)\n"
    run = gilroy.scenario(library(CYCLE) + steps, steps=10, threads={"inference": 4}, memory_checks=True)
    run.assert_clean()
    assert run.scenario["unchecked"] == []


def test_memory_checks_outlast_the_blocks_that_are_remembered(gilroy, library):
    """Only a fenced block has just the size that was asked for. The step outlasts its time-out, too."""
    steps = f"""
def step(ctx):
    lib.begin(), lib.cycle({limits.MAX_FENCES + 1}, 16), lib.nothing()
    libc.malloc_usable_size.argtypes = [ctypes.c_void_p]
    assert libc.malloc_usable_size(libc.malloc(17)) == 17
"""
    run = gilroy.scenario(library(CYCLE) + steps, steps=1, memory_checks=True, timeout="2s")
    run.assert_clean()
    assert run.scenario["unchecked"] == []


def test_plan_gives_up_on_the_blocks_of_a_long_step(gilroy, library):
    steps = f"def step(ctx):\n    lib.cycle({limits.MAX_STEP_FENCES + 1} * (ctx.iteration == 0), 16)\n"
    gilroy.write("long.py", library(CYCLE) + steps)
    run = gilroy.run("--only", "memory", "--trials", 1, "long.py")
    run.assert_clean()
    assert run.left_unchecked("blocks of a step")


FLOOD = """
void careful(int count) { while (count--) free(malloc(SIZE)); }
void careless(void) { *(volatile char *)malloc(SIZE) = 1; }
"""


@pytest.mark.parametrize(
    ("size", "oom"),
    [
        ("1 << 20", {"mode": "random", "probability": 1, "min_size": "1MiB"}),
        ("1 << 20", {"mode": "budget", "budget": 1, "min_size": "1MiB"}),
        ("1L << 60", None),
    ],
    ids=["random", "budget", "real"],
)
@pytest.mark.parametrize("more", [1, 2, 10000])
def test_last_of_many_failures_is_blamed(gilroy, library, size, oom, more):
    steps = f"def step(ctx):\n    lib.careful({limits.MAX_RECORDED_FAULTS + more}), lib.careless()\n"
    run = gilroy.scenario(library(FLOOD.replace("SIZE", size)) + steps, steps=1, oom=oom)
    assert run.only("oom")["culprit"]["function"] == "careless"
    assert run.scenario["unchecked"] == []


def test_failure_in_the_midst_of_many_is_blamed(gilroy, library):
    text = (
        FLOOD.replace("SIZE", "1 << 20")
        + "int wrong(void) { void *p = malloc(1 << 20); free(p); return !p; }"
    )
    steps = "def step(ctx):\n    lib.careful(500), ctx.output('x', lib.wrong(), expect=0), lib.careful(500)\n"
    oom = {"mode": "random", "probability": 1, "min_size": "1MiB"}
    assert (
        gilroy.scenario(library(text) + steps, steps=1, oom=oom).only("oom")["culprit"]["function"] == "wrong"
    )


@pytest.mark.parametrize(("count", "dropped"), [(1100, False), (limits.MAX_SEEN + 1, True)])
def test_distinct_exceptions(gilroy, count, dropped):
    workload = """
        def fail():
            raise ValueError
        def step(ctx):
            exec(compile("fail()", f"place{ctx.iteration}", "exec"))
    """
    assert gilroy.scenario(workload, steps=count).left_unchecked("more distinct places") == dropped


@pytest.mark.parametrize(("threads", "dropped"), [(limits.MAX_SLOTS - 8, False), (limits.MAX_SLOTS, True)])
def test_threads_at_once(gilroy, threads, dropped):
    workload = f"""
        import threading
        threading.stack_size(256 << 10)
        def step(ctx):
            done = threading.Event()
            threads = [threading.Thread(target=done.wait) for _ in range({threads})]
            [thread.start() for thread in threads], done.set(), [thread.join() for thread in threads]
    """
    assert gilroy.scenario(workload, steps=1).left_unchecked("threads at once") == dropped


@pytest.mark.parametrize("past", [0, 1])
def test_length_of_a_librarys_path(gilroy, library, past):
    line = library("")
    path = line.split("'")[-2]
    long = "/" * (limits.MAX_LIBRARY_PATH - 1 + past - len(path)) + path
    workload = line.replace(path, long) + "def step(ctx):\n    hasattr(lib, 'any')\n"
    assert gilroy.scenario(workload).left_unchecked("has a path of") == past


def test_libraries_in_one_process(gilroy, library, tmp_path_factory):
    first, folder = library("").split("'")[-2], tmp_path_factory.mktemp("copies")
    for number in range(limits.MAX_MODULES):
        shutil.copyfile(first, folder / f"{number}.so")
    workload = f"""{LIBC}
def step(ctx):
    for number in range({limits.MAX_MODULES}):
        libc.dlopen(f"{folder}/{{number}}.so".encode(), 1)
    hasattr(libc, "any")
"""
    assert gilroy.scenario(workload, steps=1).left_unchecked("more libraries")


def test_child_without_a_file(gilroy):
    workload = """
        import os, resource
        def step(ctx):
            old = resource.getrlimit(resource.RLIMIT_NOFILE)
            resource.setrlimit(resource.RLIMIT_NOFILE, (0, old[1]))
            os.waitpid(os.fork() or os._exit(0), 0)
            resource.setrlimit(resource.RLIMIT_NOFILE, old)
    """
    assert gilroy.scenario(workload, steps=1).left_unchecked("could not open a file")


def test_helper_that_cannot_start(gilroy):
    """Python's own threads do not take the default size of stack."""
    workload = f"""{LIBC}
import threading
threading.stack_size(1 << 20)
attributes = ctypes.create_string_buffer(128)
libc.pthread_attr_init(attributes)
libc.pthread_attr_setstacksize(attributes, ctypes.c_size_t(1 << 60))
libc.pthread_setattr_default_np(attributes)
def step(ctx):
    pass
"""
    assert gilroy.scenario(workload, host="python", threads={"churn": 1}).left_unchecked("refused to start")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="calls are decoded on x86-64 alone")
@pytest.mark.parametrize("past", [0, 1])
def test_violations_through_pointers(gilroy, library, past):
    calls = "make(8);" * (limits.MAX_WATCHED_CALLS + past)
    text = f"void *PyMem_Malloc(size_t); void *(*make)(size_t) = PyMem_Malloc; void run(void) {{ {calls} }}"
    run = gilroy.scenario(library(text) + "def step(ctx):\n    lib.run()\n", steps=1)
    assert run.left_unchecked("calls through pointers") == past


def test_steps_too_slow_to_show_growth(gilroy):
    gilroy.write(
        "slow.py", f"import time\ndef step(ctx):\n    time.sleep({limits.MAX_GROWTH_SECONDS} / 16)\n"
    )
    assert gilroy.run("--only", "calm", "--trials", 1, "slow.py").left_unchecked("too slow to show")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (
            f"for (int i = 0; i <= {limits.MAX_TRACED_ALLOCATIONS}; i++) free(malloc(777));",
            "200000 allocations",
        ),
        ("free(malloc(777));" * (limits.MAX_SITES + 1), "8192 call sites"),
    ],
    ids=["allocations", "sites"],
)
def test_allocations_that_a_sweep_counts(gilroy, library, body, words):
    workload = library(f"void run(void) {{ {body} }}") + "def step(ctx):\n    lib.run()\n"
    oom = {"mode": "sweep", "min_size": 777, "max_size": 777}
    assert gilroy.scenario(workload, steps=1, oom=oom).left_unchecked(words)


@pytest.mark.parametrize(("count", "dropped"), [(1000, False), (limits.MAX_SIZED_BLOCKS + 1, True)])
def test_mappings_under_a_budget(gilroy, count, dropped):
    workload = (
        f"import mmap\ndef step(ctx):\n    [mmap.mmap(-1, 1, mmap.MAP_PRIVATE) for _ in range({count})]\n"
    )
    run = gilroy.scenario(workload, steps=1, oom={"mode": "budget", "budget": "1GiB"})
    assert run.left_unchecked("more mappings") == dropped


@pytest.mark.parametrize(("more", "reused"), [(0, True), (1 << 20, True), (64 << 20, False)])
def test_block_larger_than_its_poison(gilroy, more, reused):
    workload = f"""{LIBC}
size = {limits.MAX_POISONED_BYTES + more}
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
libc.mallopt(M_TRIM_THRESHOLD, 1 << 30), libc.mallopt(M_MMAP_THRESHOLD, 32 << 20)
def step(ctx):
    for _ in range(3):
        block = libc.malloc(size)
        block and ctypes.memset(block, 1, size)
        libc.free(block)
"""
    run = gilroy.scenario(workload, steps=1, oom={"mode": "nth", "nth": 1, "min_size": "1MiB"})
    assert run.left_unchecked("were poisoned") == (more > 0 and reused)


@pytest.mark.parametrize("past", [0, 1])
def test_functions_of_the_driver(gilroy, library, past):
    """The look-up itself takes one hook."""
    text = (
        "char all[99], *next = all; int cuGetProcAddress(char *name, void **to) { *to = next++; return 0; }"
    )
    steps = f"""def step(ctx):
    for _ in range({limits.MAX_DEVICE_HOOKS - 1 + past}):
        lib.cuGetProcAddress(b"cuMemAlloc", ctypes.byref(ctypes.c_void_p()), 12000, 0)
"""
    run = gilroy.scenario(
        library(text) + steps, steps=1, oom={"allocator": "device", "mode": "nth", "nth": 1}
    )
    assert run.left_unchecked("CUDA driver gave out") == past


def test_sanitizer_that_takes_the_probes_place(gilroy, compile_native):
    path = [str(compile_native("bugs.c", "-fsanitize=address"))]
    run = gilroy.scenario("import bugs\ndef step(ctx):\n    pass\n", path=path, memory_checks=True, steps=1)
    assert run.left_unchecked("has replaced malloc")


def test_sanitizer_that_hides_the_gil(gilroy, library, tmp_path):
    """The stand-in's name puts it before the probe, and it passes no signal on."""
    line = library("""
        #include <pthread.h>
        int pthread_cond_signal(pthread_cond_t *condition) { return pthread_cond_broadcast(condition); }
    """)
    hider = shutil.copy(line.split("'")[-2], tmp_path / "libtsan.so")
    run = gilroy.scenario("def step(ctx):\n    pass\n", env={"LD_PRELOAD": str(hider)})
    assert run.left_unchecked("hides who waits")


@pytest.mark.parametrize(("checked", "free_threaded"), [(True, True), (True, False), (False, True)])
def test_objects_of_a_free_threaded_build(gilroy, library, checked, free_threaded):
    """The stand-in has the function by which such a build is known."""
    stand_in = library("void _Py_DecRefShared(void) {}" if free_threaded else "").split("'")[-2]
    run = gilroy.scenario("def step(ctx):\n    pass\n", env={"LD_PRELOAD": stand_in}, memory_checks=checked)
    run.assert_clean()
    assert run.left_unchecked("objects can't be fenced") == (checked and free_threaded)


def test_block_of_python_memory_is_fenced_in_any_build(gilroy, any_python):
    workload = """
        from ctypes import c_void_p, memset, pythonapi
        pythonapi.PyMem_Malloc.restype = c_void_p
        def step(ctx):
            block = pythonapi.PyMem_Malloc(32)
            pythonapi.PyMem_Free(c_void_p(block))
            memset(block, 0, 1)
    """
    run = gilroy.scenario(workload, python=any_python, memory_checks=True, steps=1)
    assert "after it was" in run.only("crash")["title"]


def test_malloc_that_gives_no_figure(gilroy, library):
    stand_in = library("struct mallinfo mallinfo(void) { return (struct mallinfo){0}; }").split("'")[-2]
    keys = {"plan": True, "steps": None, "env": {"LD_PRELOAD": stand_in}}
    run = gilroy.scenario("def step(ctx):\n    pass\n", "--only", "calm", **keys)
    assert run.left_unchecked("does not tell how much")


@pytest.mark.parametrize("wraps_at", ["1UL << 31", "1UL << 32"])
def test_leak_is_measured_while_mallocs_figure_wraps(gilroy, library, wraps_at):
    line = library(f"""
        #include <dlfcn.h>
        struct mallinfo mallinfo(void) {{
            static unsigned start;
            struct mallinfo (*real)(void) = dlsym(dlopen("libc.so.6", RTLD_LAZY), "mallinfo");
            struct mallinfo figures = real();
            start = start ?: figures.uordblks + figures.hblkhd;
            figures.uordblks += ({wraps_at}) - 300000 - start;
            return figures;
        }}
    """)
    keys = {"plan": True, "steps": None, "env": {"LD_PRELOAD": line.split("'")[-2]}}
    run = gilroy.scenario(LIBC + "def step(ctx):\n    libc.malloc(1000)\n", "--only", "calm", **keys)
    assert run.only("leak")["symptom"] == "memory grows by about 1008 bytes with every step"
    assert run.scenario["unchecked"] == []


@pytest.mark.parametrize("past", [0, 1])
def test_foreign_thread_state_after_many_were_freed(gilroy, library, past):
    line = library("""
        void *PyInterpreterState_Main(void), *PyThreadState_New(void *), *PyThreadState_Swap(void *);
        void visit(void) {
            PyThreadState_Swap(PyThreadState_Swap(PyThreadState_New(PyInterpreterState_Main())));
        }
    """).replace("lib = ctypes.CDLL", "lib = ctypes.PyDLL")
    freed = limits.MAX_HELD_STATES + past
    steps = f"def step(ctx):\n    ctx.iteration == {freed} and lib.visit()\n"
    run = gilroy.scenario(line + steps, host="callback", steps=freed + 1)
    run.assert_clean()
    assert run.left_unchecked("used one not its own") == past
