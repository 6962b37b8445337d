"""The wheel names its licence and carries the text."""

import email
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]


def test_the_wheel_carries_the_apache_licence(tmp_path):
    pytest.importorskip("hatchling")
    # The hook only adds the native parts, which `make test-installs` covers.
    build = [sys.executable, "-m", "hatchling", "build", "--no-hooks", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    (path,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(path) as wheel:
        files = {name.partition(".dist-info/")[2]: wheel.read(name) for name in wheel.namelist()}
    assert email.message_from_bytes(files["METADATA"])["License-Expression"] == "Apache-2.0"
    assert files["licenses/LICENSE"] == (ROOT / "LICENSE").read_bytes()
    assert files["licenses/LICENSE"].split()[:4] == [b"Apache", b"License", b"Version", b"2.0,"]
