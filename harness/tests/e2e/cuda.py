"""Drivers and runtimes for the tests of devices."""

from pathlib import Path

import pytest

NATIVE = Path(__file__).with_name("native")
ENVIRONMENTS = Path(__file__).resolve().parents[3] / ".envs"


def build_stand_in(compile_native, *flags):
    link = (str(NATIVE / "stand_in_context.c"), "-Wl,-soname,libcuda.so.1,-Bsymbolic")
    return compile_native("stand_in_driver.c", *link, *flags, name="libcuda.so.1") / "libcuda.so.1"


def from_nvidia(environment, path):
    if not (ENVIRONMENTS / environment / path).exists():
        pytest.skip(f"needs `ci/environments.sh {environment}`")
    return ENVIRONMENTS / environment / path
