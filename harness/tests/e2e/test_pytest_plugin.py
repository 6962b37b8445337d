"""The pytest plugin, run as the supervisor runs it."""

import json
import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

PACKAGE_PARENT = Path(__file__).resolve().parents[2] / "python"


class Suite:
    def __init__(self, folder):
        self.folder = folder
        self.journal = folder / "journal"

    def write(self, source):
        (self.folder / "test_it.py").write_text(textwrap.dedent(source))

    def run(self, *options, journal="journal"):
        command = [sys.executable, "-m", "pytest", "-p", "gilroy.pytest_plugin", "--strict-markers", *options]
        return subprocess.run(
            [*command, f"--gilroy-journal={journal}"] if journal else command,
            cwd=self.folder,
            env={**os.environ, "PYTHONPATH": str(PACKAGE_PARENT)},
            capture_output=True,
            errors="replace",
            timeout=120,
        )

    def records(self):
        return [json.loads(line) for line in self.journal.read_text().splitlines()]

    def ends(self):
        return {each["test"].partition("::")[2]: each for each in self.records() if each["event"] == "end"}


@pytest.fixture
def suite(tmp_path):
    return Suite(tmp_path)


def test_without_options_the_plugin_only_registers_its_marker(suite):
    suite.write("""
        import pytest
        @pytest.mark.thread_unsafe
        def test_marked(): pass
    """)
    done = suite.run(journal=None)
    assert done.returncode == 0
    assert "gilroy" not in done.stdout.partition("collected")[2]
    assert not suite.journal.exists()


def test_journal_gives_each_tests_start_and_outcome(suite):
    suite.write("""
        import os, pytest, unittest
        def test_passes(monkeypatch):
            monkeypatch.chdir("/")
        def test_fails():
            print("said \\0 \\udc80".encode("utf-8", "replace").decode())
            raise ValueError("first \\udc80\\nsecond")
        def test_skips(): pytest.skip()
        @pytest.mark.xfail
        def test_known(): assert False
        @pytest.mark.xfail(strict=True)
        def test_strict(): pass
        @pytest.fixture
        def untidy():
            yield
            raise OSError("in teardown")
        def test_teardown(untidy): pass
        class Case(unittest.TestCase):
            def test_method(self):
                self.assertEqual(1, 2)
    """)
    assert suite.run().returncode == 1
    records, ends = suite.records(), suite.ends()
    assert [each["event"] for each in records] == ["start", "end"] * 7 + ["finished"]
    assert {name: each["outcome"] for name, each in ends.items()} == {
        "test_passes": "passed",
        "test_fails": "failed",
        "test_skips": "skipped",
        "test_known": "skipped",
        "test_strict": "failed",
        "test_teardown": "failed",
        "Case::test_method": "failed",
    }
    failure = ends["test_fails"]
    assert (failure["exception"], failure["message"]) == ("ValueError", "first \\udc80")
    assert (Path(failure["file"]).name, failure["line"], failure["function"]) == (
        "test_it.py",
        7,
        "test_fails",
    )
    assert "said \\x00" in failure["text"]
    assert ends["test_strict"]["function"] == "test_strict"
    assert ends["test_teardown"]["function"] == "untidy"
    assert (ends["Case::test_method"]["function"], ends["Case::test_method"]["line"]) == ("test_method", 20)


def test_running_again_goes_on_after_a_crash_until_nothing_is_left(suite):
    suite.write("""
        import os, signal
        def test_first(): pass
        def test_dies(): os.kill(os.getpid(), signal.SIGKILL)
        def test_last(): pass
    """)
    assert suite.run().returncode == -signal.SIGKILL
    assert suite.records()[-1] == {"event": "start", "test": "test_it.py::test_dies"}
    second = suite.run()
    assert second.returncode == 0
    assert "DID NOT FINISH test_it.py::test_dies\n1 did not finish, 1 passed\n" in second.stdout
    assert list(suite.ends()) == ["test_first", "test_last"]
    assert suite.run().returncode == 0
    assert [each["event"] for each in suite.records()].count("start") == 3


def test_a_test_is_not_lost_because_an_earlier_one_had_its_name(suite):
    suite.write("""
        import os
        def test_same():
            if not os.path.exists("died"):
                os.mkdir("died")
                os._exit(3)
    """)
    (suite.folder / "conftest.py").write_text("def pytest_collection_modifyitems(items): items *= 2")
    assert suite.run().returncode == 3
    assert suite.run().returncode == 0
    assert suite.ends()["test_same"]["outcome"] == "passed"


def test_a_torn_line_does_not_swallow_the_next_record(suite):
    suite.write("def test_one(): pass")
    suite.journal.write_text('{"event": "sta')
    assert suite.run().returncode == 0
    assert json.loads(suite.journal.read_text().splitlines()[1])["event"] == "start"


def test_an_empty_suite_keeps_pytests_own_status(suite):
    assert suite.run().returncode == pytest.ExitCode.NO_TESTS_COLLECTED


@pytest.mark.parametrize(
    ("option", "journal", "cause"),
    [("--gilroy-threads=0", "journal", "at least 1"), ("-q", "absent/journal", "No such file")],
)
def test_bad_options_are_usage_errors(suite, option, journal, cause):
    done = suite.run(option, journal=journal)
    assert done.returncode == pytest.ExitCode.USAGE_ERROR
    assert cause in done.stderr


def test_bodies_run_in_all_threads_at_once(suite):
    suite.write("""
        import decimal, os, pytest, threading, unittest
        together = threading.Barrier(3, timeout=60)
        @pytest.fixture
        def precise():
            with decimal.localcontext() as context:
                context.prec = 7
                yield
        def test_function(tmp_path, tmpdir, precise):
            (tmp_path / "mine").touch(exist_ok=False)
            together.wait()
            assert decimal.getcontext().prec == 7
            assert "test_function" in os.environ["PYTEST_CURRENT_TEST"]
        class TestClass:
            @pytest.mark.parametrize("value", [1, 2])
            def test_method(self, value): together.wait()
        class Case(unittest.TestCase):
            def test_method(self): together.wait()
            @unittest.expectedFailure
            def test_expected(self): self.fail()
        def test_one_fails_while_the_others_skip():
            if together.wait():
                pytest.skip()
            raise KeyError("alone")
    """)
    done = suite.run("--gilroy-threads=3")
    outcomes = [each["outcome"] for each in suite.ends().values()]
    assert outcomes == ["passed", "passed", "passed", "skipped", "passed", "failed"], done.stdout
    assert suite.ends()["test_one_fails_while_the_others_skip"]["line"] == 24
    assert "6 ran in 3 threads, 0 in one" in done.stdout


def test_only_what_cannot_work_in_threads_runs_in_one(suite):
    suite.write("""
        import contextlib, os, pytest, sys, threading, unittest, warnings
        from pytest import warns as expect_warning
        from os import chdir
        from unittest import mock
        def alone(): assert threading.current_thread() is threading.main_thread()
        def threaded(): assert threading.current_thread() is not threading.main_thread()
        @pytest.fixture(autouse=True)
        def settings(monkeypatch): monkeypatch.setenv("SETTING", "1")
        @contextlib.contextmanager
        def quiet():
            with warnings.catch_warnings():
                yield

        @pytest.mark.thread_unsafe(reason="counts")
        def test_marked(): alone()
        def test_capsys(capsys): alone()
        def test_monkeypatch(monkeypatch): alone()
        def test_recwarn(recwarn): alone()
        def test_caplog(caplog): alone()
        def test_chdir(): alone(), chdir(".")
        def test_renamed():
            with expect_warning(UserWarning):
                warnings.warn("x"), alone()
        def test_helper():
            with quiet(): alone()
        option_context = temp_file = contextlib.nullcontext
        def test_changes_a_librarys_option():
            with option_context("precision"): alone()
        def test_is_given_an_object():
            with temp_file("a") as name: threaded()
        def test_own_import():
            from unittest.mock import patch
            with patch("os.sep"): alone()
        @mock.patch("os.getuid")
        def test_decorated(fake): alone()
        def test_sets_environment():
            os.environ["SETTING"] = "2"
            alone()
        class Case(unittest.TestCase):
            def check(self):
                with self.assertWarns(UserWarning): warnings.warn("x")
            def test_through_a_method(self): self.check(), alone()
            def test_plain(self): self.assertTrue(1), threaded()
            def build(self): self.space = []
            def test_builds_on_itself(self): self.build(), alone()
        class Later(unittest.IsolatedAsyncioTestCase):
            async def test_asynchronous(self): alone()

        def test_reads_environment(): os.environ["SETTING"], sys.stdout, threaded()
        @pytest.mark.filterwarnings("ignore")
        def test_raises():
            with pytest.raises(KeyError): {}[1]
            warnings.warn("x"), threaded()
        def test_local_name():
            mock = {}
            mock.clear(), threaded()
    """)
    done = suite.run("--gilroy-threads=2", "-v")
    assert done.returncode == 0, done.stdout
    assert "5 ran in 2 threads, 15 in one" in done.stdout
    assert "test_it.py::test_helper uses warnings.catch_warnings" in done.stdout


def test_folder_that_a_fixture_hands_on_is_not_shared_by_threads(suite):
    suite.write("""
        import pathlib, pytest
        @pytest.fixture
        def folder(tmpdir): return pathlib.Path(tmpdir)
        @pytest.fixture
        def table(folder): return {"file": folder / "table"}
        @pytest.fixture(autouse=True)
        def home(tmp_path): return tmp_path / "home"
        @pytest.fixture
        def filled(tmp_path): (tmp_path / "given").touch()

        def test_direct(folder): (folder / "new").mkdir()
        def test_indirect(table): table["file"].mkdir()
        class TestKept:
            @pytest.fixture(autouse=True)
            def keep(self, tmp_path): self.path = str(tmp_path / "kept")
            def test_attribute(self): pathlib.Path(self.path).mkdir()
        def test_own(tmp_path, filled): (tmp_path / "new").mkdir()
    """)
    done = suite.run("--gilroy-threads=2", "-v")
    assert done.returncode == 0 and "1 ran in 2 threads, 3 in one" in done.stdout, done.stdout
    assert "test_indirect has one temporary folder for all threads, through the fixture table" in done.stdout
