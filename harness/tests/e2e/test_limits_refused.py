"""Input past a limit is refused, with its place and the cause."""

import json
import os
import struct
import sys
import zlib

import limits
import pytest
from stored_runs import finding, scenario, store

STEP = "def step(ctx):\n    pass\n"


def assert_refused(result, *words):
    assert result.returncode == 2, result.stdout + result.stderr
    assert all(part in result.stdout + result.stderr for part in words), result.stdout + result.stderr


def deep(depth):
    return "[" * depth + "]" * depth


SCENARIOS = {
    "depth": (f"x-a: {deep(limits.MAX_DOCUMENT_DEPTH + 1)}", f"{limits.MAX_DOCUMENT_DEPTH} levels"),
    "values": ("x-a: [" + "0," * limits.MAX_DOCUMENT_VALUES + "]", "too many values"),
    "text": (f"x-a: [&a {'a' * (limits.MAX_DOCUMENT_TEXT // 8)}{', *a' * 8}]", "with aliases expanded"),
    "number": ("steps: 1." + "0" * (limits.MAX_NUMBER_LENGTH - 1), f"{limits.MAX_NUMBER_LENGTH} characters"),
    "days": (f"timeout: {limits.MAX_DAYS}d 1s", "the limit is a year"),
    "cases": ("params: [" + "{}," * (limits.MAX_CASES + 1) + "]", f"the limit is {limits.MAX_CASES}"),
    "order": ("order: [" + "0," * (limits.MAX_CASES + 1) + "]", f"it takes 1 to {limits.MAX_CASES}"),
    "threads": (f"threads: {{oom: {limits.MAX_ROLE_THREADS + 1}}}", f"limit is {limits.MAX_ROLE_THREADS}"),
    "library": (f"oom: {{library: {'a' * (limits.MAX_LIBRARY_NAME + 1)}}}", "is too long"),
    "steps": (f"steps: {limits.MAX_REPEATS + 1}", f"the limit is {limits.MAX_REPEATS}"),
}


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(gilroy, name):
    line, cause = SCENARIOS[name]
    gilroy.write("work.py", STEP)
    gilroy.write("case.yaml", f"workload: work.py\n{line}\n")
    assert_refused(gilroy("run", "case.yaml"), "case.yaml:2:", cause)


@pytest.mark.parametrize(
    ("path", "most", "command"),
    [
        ("case.yaml", limits.MAX_DOCUMENT_BYTES, "run case.yaml"),
        ("known.txt", limits.MAX_KNOWN_BYTES, "run --known known.txt work.py"),
        ("run/summary.json", limits.MAX_JSON_BYTES, "report run"),
    ],
)
def test_size_of_a_file(gilroy, path, most, command):
    gilroy.write("work.py", STEP)
    os.truncate(gilroy.write(path, ""), most + 1)
    assert_refused(gilroy(*command.split()), f"{path}: the file is", f"the limit is {most >> 20} MiB")


@pytest.mark.parametrize(
    ("command", "most"),
    [
        ("run --jobs {}", limits.MAX_JOBS),
        ("run --threads {}", limits.MAX_ROLE_THREADS),
        ("run --seed 1 --shard 1/{}", limits.MAX_SHARDS),
        ("bisect --good a --bad b --jobs {}", limits.MAX_BISECT_JOBS),
    ],
)
def test_option(gilroy, command, most):
    result = gilroy(*command.format(most + 1).split(), gilroy.write("work.py", STEP))
    assert_refused(result, command.split()[-2], f" {most}")


def test_numbers_in_a_summary(gilroy, tmp_path):
    store(tmp_path / "long", scenario("one", trials=limits.MAX_COUNT + 1))
    assert_refused(gilroy("report", "long"), "long/summary.json", '"trials"', str(limits.MAX_COUNT))
    store(tmp_path / "wide", shard={"index": 1, "count": limits.MAX_SHARDS + 1})
    assert_refused(gilroy("report", "wide"), "wide/summary.json", f"at most {limits.MAX_SHARDS}")


def test_depth_of_a_findings_folder(gilroy, tmp_path):
    run = store(tmp_path / "run", scenario("one", finding("aaaaaaaa", "crash", "it crashes")))
    (run / "findings/aaaaaaaa").joinpath(*"d" * (limits.MAX_FOLDER_DEPTH + 1)).mkdir(parents=True)
    cause = f"nested more than {limits.MAX_FOLDER_DEPTH} deep"
    assert_refused(gilroy("merge", "--out", "all", "run"), "run/findings/aaaaaaaa/d", cause)


@pytest.mark.parametrize(
    ("call", "most"),
    [
        ("ctx.output('x', memoryview(b'a').cast('B', [1] * {}))", limits.MAX_DIMENSIONS),
        ("ctx.output('x' * {}, 1)", limits.MAX_OUTPUT_NAME),
        ("ctx.attrs('op', {{f'a{{i}}': i for i in range({})}})", limits.MAX_ATTRIBUTES),
    ],
)
def test_what_a_step_gives(gilroy, call, most):
    workload = f"def step(ctx):\n    {call.format(most)}\n    {call.format(most + 1)}\n"
    found = gilroy.scenario(workload, steps=1).only("exception")
    assert f" {most} " in found["title"]
    assert found["python"]["line"] == 3


def npy(descr="'<f8'", shape="(1,)", padding=0):
    header = f"{{'descr': {descr}, 'shape': {shape}}}{' ' * padding}".encode()
    return b"\x93NUMPY\2\0" + struct.pack("<I", len(header)) + header + bytes(8)


def png(width, height):
    chunk = b"IHDR" + struct.pack(">IIB4x", width, height, 8)
    return b"\x89PNG\r\n\x1a\n\0\0\0\r" + chunk + struct.pack(">II", zlib.crc32(chunk), 0) + b"IDAT"


NESTED = "[('a', " * (limits.MAX_FIELD_DEPTH + 1) + "'<f8'" + ")]" * (limits.MAX_FIELD_DEPTH + 1)
# Each file's content or size, and the cause.
GOLDENS = {
    "dimensions.npy": (npy(shape=(1,) * (limits.MAX_DIMENSIONS + 1)), "too many dimensions"),
    "fields.npy": (npy([("", "|V1")] * (limits.MAX_FIELDS + 1)), "too many fields"),
    "depth.npy": (npy(NESTED), "nested too deeply"),
    "header.npy": (npy(padding=limits.MAX_NPY_HEADER), "longer than 1 MiB"),
    "size.npy": (limits.MAX_NPY_BYTES + 1, "the limit is 16 GiB"),
    "side.png": (png(limits.MAX_PICTURE_SIDE + 1, 1), f"{limits.MAX_PICTURE_SIDE} a side"),
    "pixels.png": (png(limits.MAX_PICTURE_PIXELS // 128 + 1, 128), f"{limits.MAX_PICTURE_PIXELS} pixels"),
    "size.png": (limits.MAX_PNG_BYTES + 1, "the limit is 1 GiB"),
}


@pytest.mark.parametrize("name", GOLDENS)
def test_golden(gilroy, name):
    content, cause = GOLDENS[name]
    value = "[0.5]" if name.endswith(".npy") else "memoryview(bytes(range(256))).cast('B', [16, 16])"
    gilroy.write("work.py", f"def step(ctx):\n    ctx.output('x', {value})\n")
    gilroy.write(
        "case.yaml", json.dumps({"workload": "work.py", "golden": "golden", "trials": 1, "steps": 1})
    )
    assert gilroy("golden", "update", "--python", sys.executable, "case.yaml").returncode == 0
    (path,) = gilroy.folder.glob(f"golden/*/*/x{name[-4:]}")
    if isinstance(content, int):
        os.truncate(path, content)
    else:
        path.write_bytes(content)
    assert_refused(gilroy("run", "--python", sys.executable, "case.yaml"), path.name, cause)
