"""gilroy bisect on real git histories."""

import json
import os
import signal
import subprocess

import pytest

# Which trials fail follows from their seeds. Batch sizes follow from measured times, so the tests ask for
# enough confidence that every way through gives the same answer.
SURE = ("--confidence", "99.9", "--seed", "1")

# A build after which Python can't tell one commit's sources from another's, however slow the machine is.
SAME_SECOND = "find . -name '*.py' -exec touch -d @1000000000 {} +"

LIBRARY = """
static volatile int *volatile nowhere;
__attribute__((noinline)) void regression(void) {{ *nowhere = 1; }}
__attribute__((noinline)) void unrelated(void) {{ *nowhere = 2; }}
void work(int first, int second) {{
    if (second < {unrelated}) unrelated();
    if (first < {regression}) regression();
}}
{extra}
"""

NATIVE_WORKLOAD = """
import ctypes, random
library = ctypes.CDLL("./libthing.so")

def step(ctx):
    dice = random.Random(ctx.seed)
    library.work(dice.randrange(100), dice.randrange(100))
"""

WORKLOAD = """
import random
import thing

def flaky():
    raise ValueError("regression")

def other():
    raise KeyError("unrelated")

def step(ctx):
    dice = random.Random(ctx.seed)
    if dice.random() < getattr(thing, "OTHER", 0):
        other()
    if dice.random() < thing.RATE:
        flaky()
"""


class Repository:
    def __init__(self, path):
        self.path = path
        path.mkdir(exist_ok=True)
        self.git("init", "-q")
        self.git("symbolic-ref", "HEAD", "refs/heads/main")

    def git(self, *words):
        command = ["git", "-c", "protocol.file.allow=always", *words]
        return subprocess.check_output(command, cwd=self.path, text=True).strip()

    def commit(self, files=None):
        for name, text in (files or {}).items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)
            self.git("add", name)
        self.git("commit", "-q", "--allow-empty", "-m", f"Change {len(self.git('rev-list', '--all'))}")
        return self.git("rev-parse", "HEAD")

    def rates(self, rates, name="thing.py"):
        """A commit for each rate. None does not import."""
        return [self.commit({name: "import missing\n" if r is None else f"RATE = {r:.1f}\n"}) for r in rates]


@pytest.fixture(autouse=True)
def plain_git(monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)


@pytest.fixture
def repository(tmp_path):
    """In gilroy's working directory, with an untracked workload beside the module that it imports."""
    (tmp_path / "workload.py").write_text(WORKLOAD)
    (tmp_path / "hunt.yaml").write_text("workload: workload.py\nsteps: 1\n")
    return Repository(tmp_path)


@pytest.fixture
def bisect(gilroy, tmp_path):
    def run(good, *words, status=0, target="hunt.yaml", out="out"):
        done = gilroy("bisect", "--good", good, "--bad", "HEAD", "--out", out, *SURE, *words, target)
        assert done.returncode == status, done.stdout + done.stderr
        summary = json.loads((tmp_path / out / "summary.json").read_text())
        return {**summary["bisect"], "said": done.stdout, "complete": summary["complete"]}

    return run


def test_flaky_native_regression_is_found_past_a_broken_commit_and_an_unrelated_crash(repository, bisect):
    commits = []
    for i in range(24):
        source = LIBRARY.format(
            regression=30 if i >= 17 else 0,
            unrelated=40 if 3 <= i <= 16 else 0,
            extra="does not compile" if 9 <= i <= 13 else f"int version = {i};",
        )
        commits.append(
            repository.commit(
                {"thing.c": source, "Makefile": "libthing.so: thing.c\n\tcc -g -shared -fPIC -o $@ $<\n"}
            )
        )
    root = repository.path
    (root / "workload.py").write_text(NATIVE_WORKLOAD)
    (root / "staged").write_text("staged")
    repository.git("add", "staged")
    (root / "thing.c").write_text("unsaved work")
    before = {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}

    result = bisect(commits[0], "--build", "make")

    assert result["first_bad"] == commits[17]
    assert result["finding"]["culprit"]["function"] == "regression"
    assert result["confidence"] >= 0.999
    assert result["trials"] == sum(batch.get("trials", 0) for batch in result["batches"])
    assert 4 <= result["builds"] <= 30
    broken = [row for row in result["tested"] if row["untestable"]]
    assert broken and all("the build exited with 2" in row["untestable"] for row in broken)
    assert "unrelated" in json.dumps([batch.get("others") for batch in result["batches"]])
    assert "error" in "".join(log.read_text() for log in (root / "out/logs").iterdir())
    assert not (root / "out/work").exists()
    after = {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
    assert {p: text for p, text in after.items() if not {"out", "__pycache__"} & set(p.parts[-5:])} == before


def test_culprit_on_a_merged_branch_is_named(repository, bisect):
    fork = repository.rates([0, 0])[0]
    good = repository.commit()
    for _ in range(4):
        repository.commit()
    repository.git("checkout", "-q", "-b", "side", fork)
    side = repository.rates([0, 0, 0.5, 0.5])
    repository.git("checkout", "-q", "main")
    repository.git("merge", "-q", "--no-edit", "side")
    repository.commit()
    assert bisect(good)["first_bad"] == side[2]


def test_merge_of_two_harmless_branches_can_be_the_culprit(repository, bisect):
    good = repository.commit({"thing.py": "import os\nRATE = os.path.exists('a') and os.path.exists('b')\n"})
    repository.commit({"a": ""})
    repository.git("checkout", "-q", "-b", "side", good)
    repository.commit({"b": ""})
    repository.git("merge", "-q", "--no-edit", "main")
    merge = repository.git("rev-parse", "HEAD")
    repository.commit()
    assert bisect(good)["first_bad"] == merge


def test_good_end_on_another_branch_gives_way_to_the_merge_base(repository, bisect):
    commits = repository.rates([0, 0, 0, 1, 1])
    repository.git("checkout", "-q", "-b", "release", commits[1])
    repository.commit({"notes": ""})
    repository.git("checkout", "-q", "main")
    result = bisect("release")
    assert (result["good"], result["first_bad"]) == (commits[1], commits[3])


def test_commits_that_cannot_be_told_apart_are_given_as_a_range(repository, bisect):
    commits = repository.rates([0, 0, None, None, 1, 1])
    result = bisect(commits[0], status=125)
    assert (result["first_bad"], result["candidates"]) == (None, commits[2:5])
    assert "No module named 'missing'" in result["said"]


def test_commit_that_always_fails_otherwise_is_not_taken_for_good(repository, bisect):
    good = repository.rates([0, 0])[0]
    masked = repository.commit({"thing.py": "RATE = 1\nOTHER = 1\n"})
    after = repository.rates([1, 1])[0]
    result = bisect(good, status=125)
    assert result["candidates"] == [masked, after]
    assert "KeyError" in result["turned_from"]["title"]


def test_good_end_that_is_bad_is_reported(repository, bisect):
    result = bisect(repository.rates([0.5] * 6)[0], status=2)
    assert (result["outcome"], result["first_bad"]) == ("good-end-fails", None)


@pytest.mark.parametrize("budget, trials", [((), 320), (("--trials", "30"), 30)])
def test_bad_end_that_never_fails_is_given_up_on(repository, bisect, budget, trials):
    result = bisect(repository.rates([0, 0, 0])[0], *budget, status=1)
    assert (result["outcome"], result["trials"], result["builds"]) == ("bad-end-passes", trials, 1)


def test_bad_end_that_did_not_build_is_tried_again_on_resuming(repository, bisect):
    commits = repository.rates([0, 1])
    build = ("--build", f"test -e '{repository.path}/mended'")
    assert bisect(commits[0], *build, status=125)["outcome"] == "bad-end-untestable"
    (repository.path / "mended").touch()
    assert bisect(commits[0], *build, "--resume")["first_bad"] == commits[1]


def test_build_that_never_ends_is_stopped(repository, bisect):
    result = bisect(
        repository.rates([0, 1])[0], "--build", "sleep 1000", "--build-timeout", "0.1s", status=125
    )
    assert "the build did not finish in 100 ms" in result["said"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_interrupted_search_goes_on_without_repeating_itself(repository, gilroy, bisect, how):
    commits = repository.rates([0] * 5 + [0.5] * 11)
    count = repository.path / "builds"
    build = ("--build", f"echo >> '{count}'; [ $(wc -l < '{count}') != 3 ] || kill -{int(how)} $PPID")
    stopped = gilroy(
        "bisect", "--good", commits[0], "--bad", "HEAD", "--out", "out", *SURE, *build, "hunt.yaml"
    )
    assert stopped.returncode == (130 if how == signal.SIGINT else -how)
    summary = json.loads((repository.path / "out/summary.json").read_text())
    assert (summary["complete"], summary["bisect"]["first_bad"], summary["bisect"]["builds"]) == (
        False,
        None,
        2,
    )
    repository.rates([0])

    result = bisect(commits[0], *build, "--resume")

    earlier = summary["bisect"]["batches"]
    assert result["batches"][: len(earlier)] == earlier
    assert len({batch["seed"] for batch in result["batches"]}) == len(result["batches"])
    assert (result["first_bad"], result["complete"]) == (commits[5], True)


def test_search_out_of_budget_is_undecided_and_resumes_only_as_it_began(repository, gilroy, bisect):
    commits = repository.rates([0, 0, 1, 1, 1])
    result = bisect(commits[0], "--trials", "10", status=125)
    assert (result["outcome"], result["trials"], result["complete"]) == ("undecided", 10, False)
    assert "--resume --out out" in result["said"]
    other = gilroy("bisect", "--good", commits[1], "--bad", "HEAD", "--out", "out", "--resume", "hunt.yaml")
    assert other.returncode == 2 and "another --good" in other.stderr
    assert bisect(commits[0], "--resume")["first_bad"] == commits[2]


def test_submodules_follow_each_commit_without_their_remote(repository, bisect, tmp_path_factory):
    remote = Repository(tmp_path_factory.mktemp("remote"))
    remote.rates([0], "rate.py")
    repository.git("submodule", "-q", "add", str(remote.path), "inner")
    commits = [repository.commit({"thing.py": "from inner.rate import RATE\n"})]
    remote.path.rename(remote.path.with_name(remote.path.name + "-gone"))
    for rate in (0, 0, 1, 1):
        (repository.path / "inner/rate.py").write_text(f"RATE = {rate}\n")
        repository.git("-C", "inner", "commit", "-qam", "Unpushed", "--allow-empty")
        repository.git("add", "inner")
        commits.append(repository.commit())
    assert bisect(commits[0])["first_bad"] == commits[3]


def test_submodule_that_the_user_lacks_comes_from_its_remote(
    repository, bisect, tmp_path_factory, monkeypatch
):
    remote = Repository(tmp_path_factory.mktemp("remote"))
    modules = f'[submodule "inner"]\npath = inner\nurl = {remote.path}\n'
    commits = []
    for inner in remote.rates([0, 0, 1], "rate.py"):
        repository.git("update-index", "--add", "--cacheinfo", f"160000,{inner},inner")
        commits.append(
            repository.commit({".gitmodules": modules, "thing.py": "from inner.rate import RATE\n"})
        )
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    assert bisect(commits[0])["first_bad"] == commits[2]


@pytest.mark.parametrize("depth", [1, 2])
def test_submodule_from_its_remote_keeps_no_bytecode(
    repository, bisect, tmp_path_factory, monkeypatch, depth
):
    inner = Repository(tmp_path_factory.mktemp("remote"))
    commits = inner.rates([0, 0, 1])
    between = [Repository(tmp_path_factory.mktemp("remote")) for _ in range(depth - 1)]
    for level, outer in enumerate([*between, repository], 1):
        source = f"from {'inner.' * level}thing import RATE\n"
        modules = f'[submodule "inner"]\npath = inner\nurl = {inner.path}\n'
        for i, commit in enumerate(commits):
            outer.git("update-index", "--add", "--cacheinfo", f"160000,{commit},inner")
            commits[i] = outer.commit({".gitmodules": modules, "thing.py": source})
        inner = outer
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    assert bisect(commits[0], "--build", SAME_SECOND)["first_bad"] == commits[2]


@pytest.mark.parametrize("way", ["inherited", "scenario", "relative", "linked"])
def test_bytecode_under_a_prefix_is_not_kept(repository, bisect, tmp_path_factory, monkeypatch, way):
    commits = repository.rates([0, 0, 1])
    prefix = tmp_path_factory.mktemp("prefix")
    (prefix / "other.cpython-311.pyc").touch()
    if way == "scenario":
        with (repository.path / "hunt.yaml").open("a") as scenario:
            scenario.write(f"env: {{PYTHONPYCACHEPREFIX: '{prefix}'}}\n")
    else:
        monkeypatch.setenv("PYTHONPYCACHEPREFIX", "caches" if way == "relative" else str(prefix))
    (repository.path / "link").symlink_to(tmp_path_factory.mktemp("elsewhere"))
    out = "link" if way == "linked" else "out"
    assert bisect(commits[0], "--build", SAME_SECOND, out=out)["first_bad"] == commits[2]
    assert (prefix / "other.cpython-311.pyc").exists()


def test_build_that_ships_only_bytecode_compiles_each_commit(repository, bisect):
    commits = repository.rates([0, 0, 1])
    build = f'{SAME_SECOND} && "$GILROY_PYTHON" -m compileall -b thing.py && rm thing.py'
    assert bisect(commits[0], "--build", build)["first_bad"] == commits[2]


def test_bytecode_that_is_tracked_or_sourceless_or_beyond_a_link_stays(repository, bisect, tmp_path_factory):
    repository.commit({"sample.cpython-38.pyc": ""})
    commits = repository.rates([0, 0, 1])
    outside = tmp_path_factory.mktemp("outside")
    (outside / "__pycache__").mkdir()
    build = f"if [ -L link ]; then test -e vendored.pyc; else ln -s '{outside}' link; touch vendored.pyc; fi"
    assert bisect(commits[0], "--build", f"{build} && test -e sample.*.pyc")["first_bad"] == commits[2]
    assert (outside / "__pycache__").exists()


@pytest.mark.parametrize("way", ["path", "PYTHONPATH"])
def test_module_path_into_the_users_tree_is_led_to_the_checkout(repository, bisect, monkeypatch, way):
    commits = repository.rates([0, 0, 1, 1], "src/thing.py")
    if way == "path":
        (repository.path / "hunt.yaml").write_text("workload: workload.py\nsteps: 1\npath: [src]\n")
    else:
        monkeypatch.setenv("PYTHONPATH", "src")
    assert bisect(commits[0])["first_bad"] == commits[2]


def test_variables_of_a_git_hook_do_not_lead_the_clone_astray(repository, bisect, monkeypatch):
    commits = repository.rates([0, 1, 1])
    monkeypatch.setenv("GIT_DIR", str(repository.path / ".git"))
    monkeypatch.setenv("GIT_WORK_TREE", str(repository.path))
    assert bisect(commits[0], "--build", "git checkout -q --detach")["first_bad"] == commits[1]
    assert repository.git("symbolic-ref", "HEAD") == "refs/heads/main"


@pytest.fixture
def two_bugs(repository):
    """KeyError comes with commit 1, and ValueError with commit 3."""
    rates = [(0, 0), (0, 0.5), (0, 0.5), (0.7, 0.5), (0.7, 0.5)]
    return [repository.commit({"thing.py": f"RATE = {rate}\nOTHER = {other}\n"}) for rate, other in rates]


def test_finding_to_hunt_is_named_by_id_or_folder_or_expectation(two_bugs, gilroy, bisect, tmp_path):
    gilroy("run", "--out", "first", "--seed", "1", "--trials", "30", "hunt.yaml")
    findings = json.loads((tmp_path / "first/summary.json").read_text())["scenarios"][0]["findings"]
    key, value = sorted(findings, key=lambda finding: "ValueError" in finding["title"])
    assert bisect(two_bugs[0], "--finding", key["id"], out="id")["first_bad"] == two_bugs[1]
    assert bisect(two_bugs[0], target=f"first/{value['folder']}", out="folder")["first_bad"] == two_bugs[3]
    (tmp_path / "hunt.yaml").write_text("workload: workload.py\nsteps: 1\nexpect: {title: ValueError}\n")
    assert bisect(two_bugs[0], out="expect")["first_bad"] == two_bugs[3]


def test_finding_that_the_good_end_has_too_is_not_the_one_hunted(two_bugs, bisect):
    result = bisect(two_bugs[1])
    assert result["first_bad"] == two_bugs[3]
    assert "Ignoring exception" in result["said"]


def test_bare_workload_is_hunted_with_the_scenario_that_caught_it(repository, bisect):
    commits = repository.rates([0, 0, 0, 1, 1])
    assert bisect(commits[0], "--trials", "1", target="workload.py", status=125)["outcome"] == "undecided"
    result = bisect(commits[0], "--resume", target="workload.py")
    assert result["first_bad"] == commits[3]
    assert (repository.path / "out" / result["finding"]["folder"] / "scenario.yaml").exists()


def test_sweep_counts_as_one_try(repository, bisect):
    source = """
#include <stdlib.h>
void *volatile kept;
void careful(void) {{ free(kept = malloc(300000)); }}
void careless(void) {{ char *block = kept = malloc(400000); if ({check}) *block = 1; free(block); }}
void work(int first, int second) {{ careful(); careless(); }}
"""
    commits = [repository.commit({"thing.c": source.format(check=c)}) for c in ("block", "block", "1", "1")]
    (repository.path / "workload.py").write_text(NATIVE_WORKLOAD)
    (repository.path / "hunt.yaml").write_text(
        "workload: workload.py\noom: {mode: sweep, min_size: 256KiB}\n"
    )
    result = bisect(commits[0], "--build", "cc -shared -fPIC -o libthing.so thing.c", "--confidence", "95")
    assert (result["first_bad"], result["finding"]["kind"]) == (commits[2], "oom")
    assert all(batch["tries"] == 1 < batch["trials"] for batch in result["batches"])


@pytest.mark.parametrize(
    "words, cause",
    [
        ("--good HEAD~ hunt.yaml", "needs --good and --bad"),
        ("--good HEAD~ --bad HEAD", "takes one scenario"),
        ("--good HEAD~ --bad HEAD absent.yaml", "absent.yaml"),
        ("--good nowhere --bad HEAD hunt.yaml", '--good: "nowhere" is not a commit'),
        ("--good HEAD~ --bad=--all hunt.yaml", '--bad: "--all" is not a commit'),
        ("--good HEAD --bad main hunt.yaml", "the same commit"),
        ("--good HEAD --bad HEAD~ hunt.yaml", "are they swapped?"),
        ("--good HEAD~ --bad HEAD --repo absent hunt.yaml", "no git repository"),
        ("--good HEAD~ --bad HEAD --confidence 0.95 hunt.yaml", "not a percentage"),
        ("--good HEAD~ --bad HEAD --python absent hunt.yaml", "absent"),
        ("--good HEAD~ --bad HEAD --resume hunt.yaml", "--out"),
        ("--good HEAD~ --bad HEAD --with numpy hunt.yaml", "need --package"),
        ("--good 1 --bad 2 --package thing --build make hunt.yaml", "not for --package"),
    ],
)
def test_bad_usage_is_refused_before_anything_is_written(repository, gilroy, words, cause):
    repository.rates([0, 1])
    done = gilroy("bisect", *words.split())
    assert done.returncode == 2
    assert cause in done.stderr
    assert not (repository.path / "results").exists()


RACY_LIBRARY = """
int version = {version};
long echo(long number) {{ {storage} volatile long scratch; scratch = number; return scratch; }}
"""

RACY_WORKLOAD = """
import ctypes
library = ctypes.CDLL("./libthing.so")
PARAMS = [1, 2]

def step(ctx):
    ctx.output("echo", library.echo(ctx.params))
"""


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="writes are followed on x86-64 alone")
def test_named_race_takes_one_trial_for_each_commit(repository, bisect):
    makefile = "libthing.so: thing.c\n\tcc -g -O2 -shared -fPIC -o $@ $<\n"
    sources = [RACY_LIBRARY.format(version=i, storage="static" if i >= 11 else "") for i in range(16)]
    commits = [repository.commit({"thing.c": source, "Makefile": makefile}) for source in sources]
    (repository.path / "workload.py").write_text(RACY_WORKLOAD)

    result = bisect(commits[0], "--build", "make", "--only", "races", target="workload.py")

    assert (result["first_bad"], result["finding"]["race"]["variable"]) == (commits[11], "scratch")
    counted = [batch for batch in result["batches"] if "tries" in batch]
    assert {(batch["trials"], batch["tries"]) for batch in counted} == {(1, 1)}
    assert len({batch["revision"] for batch in counted}) == len(counted), result["said"]
