"""Puts into the wheel what `make install` installs, and the shared libraries that the command needs.

The command is the executable itself, not a Python script, so it still works after its environment is moved.
"""

from __future__ import annotations

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

C_LIBRARY = re.compile(r"(ld-linux.*|lib(c|dl|m|pthread|rt|util))\.so")
OLDEST_GLIBC = 28


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def bundle_libraries(program: Path, folder: Path) -> None:
    libraries = re.findall(r"(\S+) => (/.*) \(0x", output_of("ldd", program))
    folder.mkdir()
    for name, path in libraries:
        if not C_LIBRARY.match(name):
            shutil.copy(path, folder / name)
            copy_licence(Path(path), folder / f"{name}.copyright")


def debian_terms(library: Path) -> list[Path]:
    if not shutil.which("dpkg-query"):
        return []
    search = ["dpkg-query", "--search", f"*/{library.parent.name}/{library.resolve().name}"]
    package = subprocess.run(search, capture_output=True, text=True).stdout.partition(":")[0]
    return [Path("/usr/share/doc", package, "copyright")]


def conda_terms(library: Path) -> list[Path]:
    for record in library.resolve().parents[1].glob("conda-meta/*.json"):
        package = json.loads(record.read_text())
        if f"lib/{library.resolve().name}" in package["files"]:
            return sorted(Path(package["link"]["source"], "info/licenses").rglob("*"))
    return []


def copy_licence(library: Path, to: Path) -> None:
    """Only Debian's and conda's packages say where their terms are."""
    terms = [path for path in conda_terms(library) or debian_terms(library) if path.is_file()]
    if terms:
        to.write_bytes(b"\n".join(path.read_bytes() for path in terms))


def platform_tag(binaries: list[Path]) -> str:
    """Names the newest glibc from which anything takes a symbol."""
    headers = output_of("objdump", "--private-headers", *binaries).replace("GLIBC_ABI_DT_RELR", "GLIBC_2.36")
    minor = max(OLDEST_GLIBC, *map(int, re.findall(r"GLIBC_2\.(\d+)", headers)))
    return f"manylinux_2_{minor}_{platform.machine()}"


class NativeParts(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.stage = tempfile.TemporaryDirectory(prefix="gilroy-wheel-")
        prefix = Path(self.stage.name)
        variables = {
            "BUILD": os.environ.get("GILROY_BUILD", "build-wheel"),
            "PYTHON": sys.executable,
            "PREFIX": prefix,
            "DESTDIR": "",
            "BUNDLE": 1,
        }
        settings = [f"{name}={value}" for name, value in variables.items()]
        subprocess.run(["make", f"-j{os.cpu_count()}", "install", *settings], cwd=self.root, check=True)

        program = prefix / "bin/gilroy"
        bundle_libraries(program, prefix / "lib/gilroy/libs")
        binaries = [program, *(path for path in prefix.rglob("*.so*") if path.suffix != ".copyright")]
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{platform_tag(binaries)}"
        build_data["shared_scripts"] = {str(program): "gilroy"}
        build_data["shared_data"] = {str(prefix / name): name for name in ("lib", "share")}

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.stage.cleanup()
