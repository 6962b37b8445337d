"""The rules of docs/architecture.md. The layers are read from its tables, so that the page stays true."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
HARNESS = ROOT / "harness"
SOURCES = {
    path.relative_to(HARNESS).as_posix(): path.read_text()
    for path in HARNESS.rglob("*.[ch]")
    if path.relative_to(HARNESS).parts[0] not in {"tests", "bench"}
}
INCLUDES = [
    (name, header) for name, text in SOURCES.items() for header in re.findall(r'#\s*include "(.*)"', text)
]
PROCESS_CALL = (
    r"\b(v?fork|clone|exec[lv]p?e?|posix_spawnp?|system|popen|t?g?kill|killpg|raise|wait(pid|id|[34])|ptrace"
    r"|syscall|g_spawn\w*|subprocess_\w+)\s*\(|subprocess\.h|\"/proc/"
)
# Each of these reads or writes one stored format, or prints one report.
MAY_USE_JSON = """
    report/reproducer
    util/json util/object_json compare/case compare/manifest scenario/params scenario/save subject/journal
    results/summary results/finding_record results/database results/history results/history_record
    report/html report/markup
""".split()


def module_of(name):
    return name.rpartition(".")[0]


def folder_of(name):
    return name.rpartition("/")[0]


def rows_under(heading, prefix=""):
    """Maps each folder in the first table under a heading to the number of its row."""
    section = (ROOT / "docs/architecture.md").read_text().split(f"## {heading}\n")[1].split("\n## ")[0]
    cells = re.findall(r"^\| (`\w+/`.*?) \|", section, re.MULTILINE)
    return {
        prefix + folder: row for row, cell in enumerate(cells) for folder in re.findall(r"`(\w+)/`", cell)
    }


def against_the_layers(includes, rows):
    pairs = [(name, header, folder_of(name), folder_of(header)) for name, header in includes]
    return [(name, header) for name, header, own, other in pairs if own != other and rows[other] >= rows[own]]


def in_cycles(includes, unit_of):
    """What is left when units that nothing includes, or that include nothing, are taken away."""
    edges = {
        (unit_of(name), unit_of(header)) for name, header in includes if unit_of(name) != unit_of(header)
    }
    while True:
        both = {name for name, _ in edges} & {header for _, header in edges}
        inner = {edge for edge in edges if both.issuperset(edge)}
        if inner == edges:
            return both
        edges = inner


def code_of(name):
    return re.sub(r"/\*.*?\*/", "", SOURCES[name], flags=re.DOTALL)


def test_supervisor_includes_only_from_the_layers_above():
    rows = rows_under("Layers")
    assert set(rows) == {folder_of(name) for name in SOURCES if not name.startswith("probe/")}
    assert against_the_layers([pair for pair in INCLUDES if not pair[0].startswith("probe/")], rows) == []
    assert against_the_layers([("plan/plan.c", "detect/draft.h")], rows)


def test_probe_includes_only_its_layers_above_the_protocol_and_bare_headers():
    rows = {"protocol": -1, "util": -1, **rows_under("The probe", "probe/")}
    includes = [pair for pair in INCLUDES if pair[0].startswith("probe/")]
    assert len(includes) > 50
    assert against_the_layers(includes, rows) == []
    bare = {"util/clock.h", "util/error.h", "util/seeds.h"}
    assert {header for _, header in includes if header.startswith("util/")} <= bare


def test_no_module_or_folder_is_in_an_include_cycle():
    assert {header for _, header in INCLUDES} <= set(SOURCES)
    assert in_cycles(INCLUDES, module_of) == set()
    assert in_cycles(INCLUDES, folder_of) == set()
    assert "util/text" in in_cycles([*INCLUDES, ("util/text.c", "util/files.h")], module_of)


def test_no_file_hides_a_cycle_behind_the_header_of_another():
    defined = r"^(?!static)\w[^;={\n(]*?\b(\w+)\([^;{]*\)\n\{"
    strays = [
        (name, function)
        for name in SOURCES
        if name.endswith(".c") and not name.startswith("probe/") and name != "cli/main.c"
        for function in re.findall(defined, code_of(name), re.MULTILINE)
        if f"{function}(" not in SOURCES.get(module_of(name) + ".h", "")
    ]
    assert re.findall(defined, code_of("campaign/campaign.c"), re.MULTILINE) == ["campaign_run"]
    assert strays == []


def test_planning_detection_and_triage_make_no_process_call():
    calling = {folder_of(name) for name in SOURCES if re.search(PROCESS_CALL, code_of(name))}
    assert "process" in calling
    assert calling & {"plan", "detect", "triage"} == set()


def test_json_is_only_in_files_that_store_or_print():
    using = {module_of(name) for name in SOURCES if re.search(r"\bjson_\w+|jansson", code_of(name))}
    assert "results/summary" in using
    assert using - set(MAY_USE_JSON) == set()


def test_files_that_the_guides_name_exist():
    text = (ROOT / "CONTRIBUTING.md").read_text() + (ROOT / "docs/architecture.md").read_text()
    names = set(re.findall(r"`(?:harness/)?((?:\w+/)+\w+\.[ch])`", text))
    assert len(names) > 20
    assert {name for name in names if not (HARNESS / name).exists()} == set()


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
