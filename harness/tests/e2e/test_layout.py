"""The three rules of docs/architecture.md."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]


def mentions(folder, pattern, skip):
    sources = [p for p in (ROOT / folder).rglob("*") if p.suffix in {".c", ".h", ".cu", ".py", ".mk"}]
    sources = [p for p in sources if not skip & set(p.relative_to(ROOT).parts)]
    assert len(sources) > 20
    return [str(p) for p in sources if re.search(pattern, p.read_text(), re.IGNORECASE)]


def test_harness_knows_nothing_of_the_runtime():
    assert mentions("harness", r"\bruntime/|REFERENCE_DEFECTS|import reference", {"tests", "bench"}) == []


def test_runtime_knows_nothing_of_the_harness():
    assert mentions("runtime", "gilroy|harness", set()) == []


def test_probe_needs_only_libc_and_exports_only_its_interposers(gilroy):
    probe = gilroy.path.with_name("libgilroy-probe.so")
    needed = re.findall(r"NEEDED.*\[(.*)\]", subprocess.check_output(["readelf", "-d", probe], text=True))
    assert "libc.so.6" in needed
    assert all(re.match(r"lib(c|dl|pthread)\.so|ld-linux", name) for name in needed), needed

    def exports(library):
        listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
        return {line.split()[-1].split("@")[0] for line in listing.splitlines()}

    libraries = re.findall(r"=> (\S+)", subprocess.check_output(["ldd", probe], text=True))
    assert "malloc" in exports(probe)
    assert exports(probe) <= set().union(*map(exports, libraries))
