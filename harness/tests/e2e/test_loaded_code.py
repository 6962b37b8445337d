"""Crashes in code that comes and goes: libraries that are unloaded, and code that is made at run time."""

import platform
import textwrap

import pytest

x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="the machine code is x86-64's")

PRELUDE = """
import _ctypes, ctypes, faulthandler, mmap, os
from ctypes import CDLL, c_void_p

host = CDLL(HOST)
def address(function):
    return ctypes.cast(function, c_void_p)
def unload(library):
    _ctypes.dlclose(library._handle)
def generate(code, protection=mmap.PROT_EXEC):
    global page
    page = mmap.mmap(-1, 4096, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_WRITE | protection)
    page.write(bytes.fromhex(code))
    return c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(page)))
def step(ctx):
"""
# pytest turns faulthandler on, and its handler then comes before the probe's.
with_either_handler = pytest.mark.parametrize("start", ["pass", "faulthandler.enable()"])


@pytest.fixture
def crash_of(gilroy, compile_native):
    def run(*lines, optimise="-O2", **keys):
        paths = {"HOST": compile_native("host.c", optimise) / "host.so"}
        for name in ["early", "later"]:
            folder = compile_native("plugin.c", f"-DNAME={name}", name=f"lib{name}.so")
            paths[name.upper()] = folder / f"lib{name}.so"
        names = "".join(f"{name} = {str(path)!r}\n" for name, path in paths.items())
        body = textwrap.indent("\n".join(lines), "    ")
        return gilroy.scenario(f"{names}{PRELUDE}{body}\n", timeout="5s", **keys).only("crash")

    return run


def blamed(finding):
    return finding["culprit"]["function"], finding["culprit"]["module"]


def notes(finding):
    return " ".join(finding.get("notes", []))


def test_crash_is_blamed_on_the_library_that_took_the_place_of_another(crash_of):
    finding = crash_of(
        "early = CDLL(EARLY); place = address(early.early_crash).value; unload(early)",
        "later = CDLL(LATER); assert address(later.later_crash).value == place",
        "later.later_crash()",
    )
    assert blamed(finding) == ("later_crash", "liblater.so")


def test_libraries_that_take_turns_do_not_fill_the_table(crash_of):
    finding = crash_of(
        "for path in [EARLY, LATER] * 2100: unload(CDLL(path))",
        "CDLL(EARLY).early_crash()",
    )
    assert blamed(finding) == ("early_crash", "libearly.so")


def test_block_keeps_the_name_of_the_unloaded_library_that_made_it(crash_of):
    finding = crash_of(
        "early = CDLL(EARLY); early.early_make.restype = c_void_p; block = early.early_make(); unload(early)",
        "CDLL(LATER).later_overrun(c_void_p(block))",
        memory_checks=True,
    )
    assert blamed(finding) == ("later_overrun", "liblater.so")
    assert {"label": "allocated by", "text": "early_make"} in finding["details"]


@x86_only
@with_either_handler
def test_call_into_an_unloaded_library_says_so(crash_of, start):
    finding = crash_of(
        start,
        "early = CDLL(EARLY); work = address(early.early_work); unload(early)",
        "host.host_call(work, None)",
    )
    assert finding["title"] == "host_call calls early_work in libearly.so, which has been unloaded"
    assert blamed(finding) == ("host_call", "host.so")


@x86_only
def test_return_into_an_unloaded_library_says_so(crash_of):
    finding = crash_of(
        "early = CDLL(EARLY)",
        "host.host_call(early.early_call, ctypes.CFUNCTYPE(ctypes.c_int)(lambda: unload(early) or 0))",
    )
    assert finding["title"] == "host_call calls early_call in libearly.so, which has been unloaded"


def test_use_of_an_unloaded_librarys_data_says_so(crash_of):
    finding = crash_of(
        "early = CDLL(EARLY); table = address(early.table); unload(early)",
        "host.host_read(table)",
    )
    assert finding["title"] == "host_read uses data of libearly.so, which has been unloaded"


@pytest.mark.parametrize("before", ["pass", "early = CDLL(EARLY); early.early_work(); unload(early)"])
def test_crash_in_a_constructor_names_it(crash_of, before):
    finding = crash_of(before, "os.environ['CRASH_WHILE_LOADING'] = '1'", "CDLL(LATER)")
    assert blamed(finding) == ("later_start", "liblater.so")


@pytest.mark.parametrize(
    ("target", "culprit"),
    [("host.host_read", "host_read"), pytest.param("generate('8b07c3')", "host_call_while", marks=x86_only)],
)
def test_crash_is_reported_while_another_thread_holds_the_loaders_lock(crash_of, target, culprit):
    finding = crash_of(f"host.host_call_while_loader_is_locked({target})")
    assert blamed(finding)[0].startswith(culprit)
    assert "hold_loader_lock" in [
        frame["function"] for other in finding["stacks"] for frame in other["stack"]
    ]


GENERATED = {
    "leaf": ("8b07 c3", "segmentation fault"),
    "frame pointer": ("55 4889e5 4883ec40 8b07 c9 c3", "segmentation fault"),
    "saved registers": ("53 4154 6a07 8b07", "segmentation fault"),
    "bad instruction": ("53 0f0b", "illegal instruction"),
    "call of null": ("53 ffd7", "segmentation fault"),
}


@x86_only
@pytest.mark.parametrize(("start", "optimise"), [("pass", "-O2"), ("faulthandler.enable()", "-O0")])
@pytest.mark.parametrize("shape", GENERATED)
def test_fault_in_generated_code_says_so_and_names_the_caller(crash_of, shape, start, optimise):
    code, fault = GENERATED[shape]
    finding = crash_of(start, f"host.host_call(generate({code!r}), None)", optimise=optimise)
    assert finding["title"] == f"{fault} in generated code (called by host_call)"
    assert blamed(finding) == ("host_call", "host.so")
    assert "ffi_call" in [frame["function"] for frame in finding["stack"]]
    assert ("It jumped" in notes(finding)) == (shape == "call of null")


@x86_only
@pytest.mark.parametrize(
    ("shape", "released_id"),
    [("leaf", "522517e7"), ("frame pointer", "857ac869"), ("bad instruction", "857ac869")],
)
def test_fault_in_generated_code_keeps_its_released_id(crash_of, shape, released_id):
    finding = crash_of(f"host.host_call(generate({GENERATED[shape][0]!r}), None)")
    assert released_id in [finding["id"], *finding["aliases"]]


@x86_only
def test_generated_code_that_misuses_the_c_library_is_blamed(crash_of):
    finding = crash_of("host.host_call(generate('53 4889f8 31ff ffd0'), CDLL(None).strlen)")
    assert finding["title"] == "segmentation fault in generated code (called by host_call)"


@x86_only
def test_generated_code_that_overflows_the_stack_says_so(crash_of):
    finding = crash_of("host.host_call(generate('e8fbffffff'), None)")
    assert finding["title"].startswith("stack overflow in generated code")


@x86_only
@with_either_handler
@pytest.mark.parametrize("target", ["c_void_p(0x1000)", "generate('c3', protection=0)"])
def test_wild_jump_is_not_generated_code(crash_of, start, target):
    finding = crash_of(start, f"host.host_call({target}, None)")
    assert finding["title"] == "segmentation fault in host_call"
    assert "unmapped or not executable" in notes(finding)
