"""Any command runs as it is, and every Python beneath it is watched."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

NATIVE = Path(__file__).with_name("native")
QUERY = "import json, sysconfig; print(json.dumps({**sysconfig.get_config_vars(), **sysconfig.get_paths()}))"


@pytest.fixture(autouse=True)
def _bugs_on_path(compile_native, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(compile_native("bugs.c")))


@pytest.fixture
def command(gilroy):
    """Runs with no --python."""
    return lambda *arguments, **options: gilroy.results_of("run", "--seed", 1, *arguments, **options)


def executable(gilroy, name, text):
    path = gilroy.write(name, text)
    path.chmod(0o755)
    return path


@pytest.fixture(scope="session")
def embedder(tmp_path_factory):
    """Builds native/embedder.cpp in one of the ways to link Python, and returns the command that runs it."""
    built = {}

    def build(linkage, *flags, python="/usr/bin/python3"):
        if (linkage, flags, python) in built:
            return built[linkage, flags, python]
        config = json.loads(subprocess.check_output([python, "-c", QUERY]))
        folder, name = tmp_path_factory.mktemp("embedder"), f"python{config['LDVERSION']}"
        if linkage in ("static", "exported"):
            libraries = [
                f"{config['LIBPL']}/lib{name}.a",
                "-no-pie",
                "-lexpat",
                "-lz",
                "-lm",
                "-ldl",
                "-lutil",
            ]
            libraries += ["-rdynamic"] * (linkage == "exported")
        elif list(Path(config["LIBDIR"]).glob(f"**/lib{name}.so")):
            libraries = [f"-L{config['LIBDIR']}", f"-Wl,-rpath,{config['LIBDIR']}", f"-l{name}"]
        else:
            pytest.skip("this Python has no shared library")
        words = [folder / "embedder"]
        if linkage == "dlopen":
            libraries += ["-shared", "-fPIC"]
            words.insert(0, folder / "loader")
            subprocess.run(["cc", NATIVE / "plugin_loader.c", "-ldl", "-o", words[0]], check=True)
        source = [f"-I{config['include']}", NATIVE / "embedder.cpp", *flags]
        subprocess.run(["c++", "-O1", "-g", "-pthread", *source, *libraries, "-o", words[-1]], check=True)
        built[linkage, flags, python] = words
        return words

    return build


each_linkage = pytest.mark.parametrize("linkage", ["shared", "static", "exported", "dlopen"])
MISTAKES = [
    (
        "stale",
        "deadlock",
        "drop_buffer uses a freed thread state, and waits for the GIL that it already holds",
    ),
    ("unlocked", "gil-violation", "drop_unlocked "),
    ("null", "crash", "segmentation fault in write_to_null"),
    ("inversion", "deadlock", "invert_with_gil holds the GIL and waits for a mutex"),
]


@each_linkage
@pytest.mark.parametrize(("mistake", "kind", "title"), MISTAKES, ids=[row[0] for row in MISTAKES])
def test_mistake_of_a_program_that_embeds_python_is_its_own(command, embedder, linkage, mistake, kind, title):
    finding = command("--", *embedder(linkage), mistake).only(kind)
    assert finding["title"].startswith(title)
    assert len({wait["thread"] for wait in finding.get("cycle", [])}) == len(finding.get("cycle", []))
    assert (finding["culprit"]["module"], Path(finding["culprit"]["file"]).name) == (
        "embedder",
        "embedder.cpp",
    )


@each_linkage
def test_right_program_that_embeds_python_passes(command, embedder, linkage):
    run = command("--strict", "--", *embedder(linkage), "none", "none", "0")
    run.assert_clean()
    assert run.text.count("served\n") == 10
    assert run.scenario["environment"]["version"].startswith("3.")


@pytest.mark.parametrize("linkage", ["shared", "dlopen"])
def test_second_interpreter_of_any_version_is_watched(command, embedder, any_python, linkage):
    words = embedder(linkage, python=any_python)
    command("--", *words, "none", "none").assert_clean()
    assert (
        command("--", *words, "none", "unlocked").only("gil-violation")["culprit"]["function"]
        == "drop_unlocked"
    )


def test_finding_of_a_command_replays(command, embedder, gilroy):
    run = command("--", *embedder("shared"), "stale")
    assert gilroy.results_of("replay", "--trials", 1, run.folder / run.only("deadlock")["folder"]).status == 1


def test_static_program_whose_code_cannot_be_changed_says_so(command, embedder):
    run = command("--", *embedder("exported", "-DREFUSES_MPROTECT"), "none")
    assert run.status == 0 and run.left_unchecked("links Python statically")


def test_script_that_starts_two_pythons(command, gilroy):
    script = f"""\
        #!/bin/sh
        {sys.executable} -c 'import bugs; bugs.drops_list()'
        {sys.executable} -c 'import bugs; bugs.writes_to_null()'
    """
    run = command("--", executable(gilroy, "wrapper.sh", script).name)
    assert sorted(finding["kind"] for finding in run.findings) == ["crash", "gil-violation"], run.text
    assert "a child of" not in run.text and run.scenario["environment"]["python"] == sys.executable


@pytest.mark.parametrize(
    ("code", "options", "kind", "culprit"),
    [
        ("bugs.waits_for_ever()", [], "deadlock", "waits_for_ever"),
        ("bugs.inverts_gil()", [], "deadlock", "inverts_gil"),
        ("bugs.spins()", ["--timeout", "1s"], "hang", "spins"),
        ("bugs.trusts_malloc()", ["--oom", "allocator: malloc, library: bugs"], "oom", "trusts_malloc"),
    ],
)
def test_later_python_of_a_script_gets_all_that_the_first_does(command, code, options, kind, culprit):
    line = f"{sys.executable} -c pass; {sys.executable} -c 'import bugs; {code}'; true"
    assert command(*options, "--", "sh", "-c", line).only(kind)["culprit"]["function"] == culprit


def test_console_script_has_its_own_python(command, gilroy):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", gilroy.folder / "env"], check=True)
    python = gilroy.folder / "env/bin/python"
    tool = executable(gilroy, "env/bin/tool", f"#!{python}\nimport bugs\nbugs.drops_list()\n")
    on_path = {**os.environ, "PATH": f"{tool.parent}:{os.environ['PATH']}"}
    for run in (
        command("--", tool),
        command("--", "tool", env=on_path),
        gilroy.run("--", "tool", python="env"),
    ):
        assert run.only("gil-violation")["python"]["line"] == 3
        assert (run.scenario["name"], run.scenario["environment"]["python"]) == ("tool", str(python))


def test_python_as_the_command_is_the_same_as_its_script(command, gilroy):
    gilroy.write("fails.py", "raise SystemExit(4)")
    runs = command("--", sys.executable, "fails.py"), gilroy.run("--", "fails.py")
    assert len({(run.scenario["name"], run.only("exception")["id"]) for run in runs}) == 1


@pytest.mark.parametrize("name", ["script.py", "script"])
def test_python_script_still_runs_under_the_chosen_python(gilroy, name):
    executable(gilroy, name, "#!/no/such/python3\nimport sys; print('ran under', sys.executable)\n")
    run = gilroy.run("--", f"./{name}")
    run.assert_clean()
    assert f"ran under {sys.executable}" in run.text


@pytest.mark.parametrize("words", [["pytest"], ["python", "-m", "pytest"]])
def test_pytest_as_a_command_goes_on_after_a_crash(gilroy, words):
    gilroy.write(
        "test_two.py", "import bugs\ndef test_a(): bugs.writes_to_null()\ndef test_b(): bugs.drops_list()\n"
    )
    if not Path(sysconfig.get_path("scripts"), words[0]).exists():
        pytest.skip("this environment has no such script")
    run = gilroy.run("--", *words, "-q")
    assert sorted(finding["test"] for finding in run.findings) == [
        "test_two.py::test_a",
        "test_two.py::test_b",
    ]


@pytest.mark.parametrize("words", [["true"], ["false"], ["env", "-i", sys.executable, "-c", "pass"]])
def test_command_with_no_python_in_sight_tests_nothing(command, words):
    run = command("--", *words)
    assert (run.status, run.findings) == (125, []) and "No Python was seen" in run.scenario["reason"]


def test_python_that_cannot_be_watched_is_listed(command, gilroy):
    gilroy.write("odd.c", "void *PyImport_Inittab;\nint main(void) { return 0; }\n")
    subprocess.run(["cc", "-rdynamic", "odd.c", "-o", "odd"], cwd=gilroy.folder, check=True)
    assert command("--", "./odd").status == 125
    run = command("--", "sh", "-c", f"./odd; {sys.executable} -c pass")
    assert run.status == 0 and run.left_unchecked("lacks functions which gilroy needs")


def test_command_that_stands_still_with_no_python_left_is_a_hang(command):
    run = command("--timeout", "2s", "--", "sh", "-c", f"{sys.executable} -S -c pass; sleep 1000")
    assert "has no Python running" in run.only("hang")["title"]


def test_scenario_with_a_command_finds_its_script_beside_it(gilroy):
    executable(gilroy, "suite/go.sh", f'#!/bin/sh\n{sys.executable} -c "import bugs; bugs.$1()"\n')
    gilroy.write("suite/go.yaml", "command: [./go.sh, drops_list]\nexpect: gil-violation\n")
    assert gilroy.results_of("run", "suite").status == 0


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("no-such-tool", "no-such-tool: No such file or directory, nor such a command on PATH"),
        ("./absent.sh", "./absent.sh: No such file or directory"),
        ("plain.sh", "plain.sh is no Python script, and is not executable"),
        ("./folder", "./folder is a folder with no __main__.py"),
    ],
)
def test_what_cannot_be_run_is_refused(gilroy, word, message):
    gilroy.write("plain.sh", "#!/bin/sh\n")
    gilroy.write("folder/other.py", "")
    done = gilroy("run", "--", word)
    assert done.returncode == 2 and message in done.stderr, done.stderr


@pytest.mark.parametrize(("ending", "is_left"), [("", True), ("; echo > go; wait", False)])
def test_python_that_a_script_leaves_running_is_unchecked(gilroy, command, ending, is_left):
    os.mkfifo(gilroy.folder / "up"), os.mkfifo(gilroy.folder / "go")
    gilroy.write("late.py", "open('up', 'w').close(); open('go').read()")
    run = command("--", "sh", "-c", f"{sys.executable} late.py & cat up{ending}")
    assert run.status == 0 and run.left_unchecked("still running when the command ended") == is_left, run.text
