"""A Python that is newer than gilroy knows is tried, and what does not hold in it is listed."""

import pytest

NEWER = "import sys; sys.version_info = (3, 99, 0, 'final', 0)\n"
WIDER_HEADER = """
import gc
size = type.__dict__["__basicsize__"]
gc.get_referents(type.__dict__)[0]["__basicsize__"] = property(lambda of: size.__get__(of) + 8)
sys._clear_type_cache()
"""
OTHER_LOCKS = """
import _thread, threading
class Lock:
    def __init__(self): self.own = threading.Lock()
    def __getattr__(self, name): return getattr(self.own, name)
    def __enter__(self): self.own.acquire()
    def __exit__(self, *_): self.own.release()
_thread.allocate_lock = Lock
"""


@pytest.fixture
def change_python(gilroy, monkeypatch):
    def change(text):
        monkeypatch.setenv("PYTHONPATH", str(gilroy.write("site/sitecustomize.py", NEWER + text).parent))

    return change


def topics(run):
    return sorted({entry["what"] for entry in run.scenario["unchecked"]})


def test_what_holds_is_still_checked(planted, gilroy, change_python, any_python):
    change_python("")
    run = planted("drops_list", python=any_python)
    assert run.only("gil-violation")["python"]["line"] == 3 and topics(run) == ["Python"], run.text
    assert "knows releases up to 3.15" in gilroy("doctor", "--python", any_python).stdout


def test_leak_is_traced_only_where_objects_are_as_assumed(with_leaks, change_python):
    change_python("")
    assert with_leaks("leaks.loses_block(1000)", audit="steps").only("leak")
    change_python(WIDER_HEADER)
    run = with_leaks("leaks.loses_block(1000)", audit="steps")
    assert not run.findings and run.left_unchecked("lays its objects out anew"), run.text


@pytest.mark.parametrize(
    ("change", "topic"),
    [(OTHER_LOCKS, "deadlocks"), ("import faulthandler; del faulthandler.register", "culprits")],
)
def test_what_does_not_hold_is_listed_and_the_rest_goes_on(planted, change_python, change, topic):
    change_python(change)
    run = planted("drops_list")
    assert run.only("gil-violation") and topics(run) == ["Python", topic], run.text
