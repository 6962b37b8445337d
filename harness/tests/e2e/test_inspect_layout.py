"""The offsets in inspect/layout.c are those of each interpreter's own headers."""

import subprocess
from pathlib import Path

import pytest
from inspected import ask

HARNESS = Path(__file__).resolve().parents[2]


def test_layout_agrees_with_the_headers(compile_native, any_python):
    if not Path(ask(any_python, "sysconfig.get_paths()['include']"), "internal").exists():
        pytest.skip("its headers are not installed")
    flags = ("-O0", f"-I{HARNESS}", HARNESS / "inspect/layout.c")
    library = compile_native("layout_check.c", *flags, python=any_python) / "layout_check.so"
    code = f"import ctypes; ctypes.PyDLL({str(library)!r}).check_layout()"
    assert subprocess.check_output([any_python, "-c", code], text=True) == "checked\n"
