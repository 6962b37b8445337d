"""Device allocations are failed at the driver, however it is reached. A stand-in takes the driver's place."""

import shutil
import subprocess
from pathlib import Path

import limits
import pytest
from cuda import build_stand_in

MIB = 1 << 20
NVCC = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
ROUTES = ["dlsym", "v1", "v1-again", "v2", "v2-again"]

PRELUDE = """
from ctypes import *
MIB, OUT_OF_MEMORY, STREAM, POOL = 1 << 20, 2, 7, 9
client = CDLL({client!r})
client.client_fetch.restype = c_void_p
driver = CDLL({driver!r})
driver.stand_in_last_call.restype = driver.stand_in_asker.restype = c_char_p
driver.stand_in_held_allocator.restype = c_void_p
spare = addressof(pitch := c_size_t())

# Each allocator's arguments after the first, for a size, and the function that frees its block.
FORMS = dict(
    cuMemAlloc_v2=(lambda size: [size], "cuMemFree_v2"),
    cuMemAllocManaged=(lambda size: [size, 1], "cuMemFree_v2"),
    cuMemAllocPitch_v2=(lambda size: [spare, 1024, size // 1024, 4], "cuMemFree_v2"),
    cuMemAllocAsync=(lambda size: [size, STREAM], "cuMemFreeAsync"),
    cuMemAllocAsync_ptsz=(lambda size: [size, STREAM], "cuMemFreeAsync_ptsz"),
    cuMemAllocFromPoolAsync=(lambda size: [size, POOL, STREAM], "cuMemFreeAsync"),
    cuMemAllocFromPoolAsync_ptsz=(lambda size: [size, POOL, STREAM], "cuMemFreeAsync_ptsz"),
    cuMemCreate=(lambda size: [size, spare, 0], "cuMemRelease"),
)
PINNED = dict(
    cuMemAllocHost_v2=(lambda size: [size], "cuMemFreeHost"),
    cuMemHostAlloc=(lambda size: [size, 0], "cuMemFreeHost"),
)

def call(route, symbol, *arguments):
    flags = c_uint64(2 if symbol.endswith("_ptsz") else 1)
    function = client.client_fetch(route.encode(), symbol.encode(), symbol.split("_")[0].encode(), flags)
    result = CFUNCTYPE(c_int, *[c_uint64] * len(arguments))(function)(*arguments)
    assert result or driver.stand_in_last_call().decode() == symbol
    return result

def allocate(size, route="v2-again", symbol="cuMemAlloc_v2"):
    address = c_uint64()
    return call(route, symbol, addressof(address), *{{**FORMS, **PINNED}}[symbol][0](size)), address.value

def log(*words):
    with open("log", "a") as file:
        print(*words, file=file)
"""


@pytest.fixture
def on_device(gilroy, compile_native):
    def run(lines, *driver_flags, arguments=(), **keys):
        driver = build_stand_in(compile_native, *driver_flags)
        link = ("-DLINKED", str(driver), "-ldl", f"-Wl,--enable-new-dtags,-rpath,{driver.parent}")
        client = compile_native("driver_client.c", *link) / "driver_client.so"
        body = "".join(f"    {line}\n" for line in lines)
        source = PRELUDE.format(client=str(client), driver=str(driver)) + "\ndef step(ctx):\n" + body
        return gilroy.scenario(source, *arguments, **{"steps": 1, **keys})

    return run


def logged(gilroy):
    return (gilroy.folder / "log").read_text().splitlines()


def device(**settings):
    return {"allocator": "device", **settings}


@pytest.mark.parametrize("driver_flags", [(), ("-DINNER_ENTRIES",)], ids=["same-entries", "inner-entries"])
def test_every_form_by_every_route_is_held_to_a_budget(gilroy, on_device, driver_flags):
    steps = [
        f"for route in {ROUTES}:",
        "    for symbol, (_, free) in FORMS.items():",
        "        first, address = allocate(6 * MIB, route, symbol)",
        "        second, _ = allocate(6 * MIB, route, symbol)",
        "        log(route, symbol, first, second, call(route, free, address, STREAM))",
    ]
    on_device(steps, *driver_flags, oom=device(budget="10MiB")).assert_clean()
    first_step = logged(gilroy)[: len(ROUTES) * 8]
    assert len(set(first_step)) == len(ROUTES) * 8
    assert [line for line in first_step if not line.endswith(" 0 2 0")] == []


def test_a_library_linked_to_the_driver_is_covered(gilroy, on_device):
    steps = ["log(client.client_linked(MIB), client.client_linked(20 * MIB))"]
    on_device(steps, oom=device(budget="10MiB")).assert_clean()
    assert logged(gilroy)[0] == "0 2"


def test_nothing_fails_where_no_device_fault_was_asked_for(gilroy, on_device):
    steps = ["log(*{allocate(512 * MIB, symbol=symbol)[0] for symbol in FORMS})"]
    on_device(steps, oom={"allocator": "malloc", "budget": "256MiB"}).assert_clean()
    assert set(logged(gilroy)) == {"0"}


@pytest.mark.parametrize(("burst", "results"), [(1, "0 2 0 0 0"), (3, "0 2 2 2 0"), ("forever", "0 2 2 2 2")])
def test_a_burst_fails_that_many_in_a_row(gilroy, on_device, burst, results):
    steps = ["log(*[allocate(MIB)[0] for _ in range(5)])"]
    on_device(steps, oom=device(nth=2, burst=burst, phase="first")).assert_clean()
    assert logged(gilroy)[0] == results


def test_a_sweep_gets_past_retries_and_names_the_careless_caller(on_device):
    steps = ["if client.client_patient(2 * MIB, 3): raise MemoryError", "client.client_careless(MIB)"]
    run = on_device(steps, oom=device(mode="sweep", phase="warm"), trials=None)
    finding = run.only("oom")
    assert finding["culprit"]["function"] == "client_careless"
    assert [finding["fault"][key] for key in ("allocator", "size", "outcome")] == ["device", MIB, "crash"]
    (sweep,) = run.scenario["sweeps"]
    assert [(row["size"], row["outcome"]) for row in sweep["results"]] == [
        (2 * MIB, "exception"),
        (MIB, "crash"),
    ]


def test_a_real_failure_of_the_driver_is_an_oom(on_device):
    fault = on_device(["client.client_careless(c_size_t(2048 * MIB))"]).only("oom")["fault"]
    assert (fault["allocator"], fault["size"], fault["injected"]) == ("device", 2048 * MIB, False)


def test_look_ups_that_depend_on_their_caller_still_work(gilroy, on_device, compile_native):
    folder = compile_native("stand_in_driver.c", name="libbeside.so")
    seeker = compile_native("driver_client.c", "-ldl", f"-Wl,--enable-new-dtags,-rpath,{folder}")
    steps = [
        "log('default', client.client_finds_itself())",
        "log('next', client.client_finds_next(b'cuInit'), client.client_finds_next(b'client_fetch'))",
        f"seeker = CDLL('{seeker}/driver_client.so')",
        "log('runpath', seeker.client_opens(b'libbeside.so'))",
        "log('missing', client.client_hears_of_missing(b'cuNothing'))",
        "log('unknown', client.client_fetch(b'v2', None, b'cuNothing', c_uint64(0)))",
    ]
    on_device(steps).assert_clean()
    assert logged(gilroy)[:5] == ["default 1", "next 1 0", "runpath 1", "missing 1", "unknown None"]


@pytest.mark.skipif(not NVCC, reason="needs nvcc")
def test_the_static_cuda_runtime_fetches_its_driver_functions_through_the_probe(gilroy, on_device):
    source = Path(__file__).with_name("native") / "static_runtime.cu"
    library = gilroy.folder / "static_runtime.so"
    subprocess.run(
        [NVCC, "-shared", "-Xcompiler", "-fPIC", "-cudart", "static", source, "-o", library], check=True
    )
    # The runtime gives up on the stand-in, but only after it has filled its table of functions.
    steps = [
        f"CDLL('{library}').start_runtime()",
        "held = CFUNCTYPE(c_int, c_void_p, c_size_t)(driver.stand_in_held_allocator())",
        "log(driver.stand_in_asker().decode().split('/')[-1], held(spare, MIB), held(spare, 20 * MIB))",
    ]
    on_device(steps, oom=device(budget="10MiB")).assert_clean()
    assert logged(gilroy)[0] == "libgilroy-probe.so 0 2"


def test_leak_of_device_memory_is_named(on_device):
    steps = ["call('v2-again', 'cuMemFree_v2', allocate(MIB)[1], 0)", "client.client_patient(4096, 1)"]
    finding = on_device(steps, audit="steps").only("leak")
    assert (finding["leak"]["resource"], finding["leak"]["per_step"]) == ("device", 4096)
    assert (finding["culprit"]["module"], finding["python"]["function"]) == ("driver_client.so", "step")


def test_pinned_memory_is_failed_by_every_route_but_is_no_part_of_a_budget(gilroy, on_device):
    steps = [
        f"log(*[allocate(2 * MIB, route, symbol)[0] for route in {ROUTES} for symbol in PINNED])",
        f"log(*[call(route, 'cuMemHostRegister_v2', spare, 8, 0) for route in {ROUTES}])",
    ]
    on_device(steps, oom=device(mode="random", probability=1)).assert_clean()
    assert logged(gilroy)[:2] == [" ".join("2" * 10), " ".join("2" * 5)]
    (gilroy.folder / "log").unlink()
    on_device(steps, oom=device(budget="1MiB")).assert_clean()
    assert logged(gilroy)[:2] == [" ".join("0" * 10), " ".join("0" * 5)]


def test_leak_of_pinned_memory_is_the_hosts(on_device):
    leak = on_device(["allocate(8192, symbol='cuMemHostAlloc')"], audit="steps").only("leak")["leak"]
    assert (leak["resource"], leak["per_step"]) == ("memory", 8192)


def read_new_block(symbol, written=False):
    return [
        f"address = allocate(4096, symbol='{symbol}')[1]",
        f"memset(address, 1, {4096 if written else 4000})",
        "ctx.output('block', string_at(address, 4096))",
        f"call('v2', {{**FORMS, **PINNED}}['{symbol}'][1], address, STREAM)",
    ]


FILLS = {"plan": True, "steps": None, "trials": None, "arguments": ["--only", "fills"]}


@pytest.mark.parametrize(
    "symbol", ["cuMemAlloc_v2", "cuMemAllocAsync", "cuMemAllocManaged", "cuMemHostAlloc"]
)
def test_read_of_unwritten_memory_of_the_drivers_is_found(on_device, symbol):
    assert on_device(read_new_block(symbol), **FILLS).only("mismatch")["unwritten"]["size"] == 4096
    written = on_device(read_new_block(symbol, written=True), **FILLS)
    assert (written.findings, written.scenario["unchecked"]) == ([], [])


def test_block_that_has_no_address_yet_is_listed_as_unfilled(on_device):
    assert on_device(read_new_block("cuMemCreate"), **FILLS).left_unchecked(
        "device memory could not be filled"
    )


def test_new_block_is_poisoned_in_its_own_stream_and_only_so_far(gilroy, on_device):
    steps = [
        "for ending, stream in [('', STREAM), ('', 0), ('_ptsz', 0)]:",
        "    call('v2', 'cuMemAllocAsync' + ending, spare, 64, stream)",
        "    log(driver.stand_in_last_filled_stream(), set(string_at(pitch.value, 64)))",
        f"log(*string_at(allocate({limits.MAX_FILLED_BYTES + 1})[1] + {limits.MAX_FILLED_BYTES - 1}, 2))",
    ]
    assert on_device(steps, oom=device(budget="1GiB")).left_unchecked("of a block were filled")
    assert logged(gilroy)[:4] == ["7 {90}", "0 {90}", "2 {90}", "90 0"]


def test_managed_memory_is_an_output(gilroy):
    """As CuPy does, this hands the host managed memory as it is, and says so."""
    workload = """
        import ctypes, numpy
        pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        class Managed:
            def __dlpack_device__(self): return 13, 0
            def __dlpack__(self, *, dl_device, copy=None):
                capsule = numpy.arange(3.0).__dlpack__()
                tensor = pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
                ctypes.c_int.from_address(tensor + 8).value = 13
                return capsule
        def step(ctx): ctx.output("x", Managed(), expect=[0.0, 1.0, {}])
    """
    gilroy.scenario(workload.format(2.0)).assert_clean()
    assert gilroy.scenario(workload.format(5.0)).only("mismatch")
