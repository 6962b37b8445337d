"""How long one answer takes: a deadlock's report, and a comparison."""

from __future__ import annotations

import statistics
import sys
import time
from pathlib import Path

from measure import LIBRARIES, WORKLOADS, Bench, Failed, environment, plain, spread

PATIENCE = 60

# The images differ in their last bits, so that neither side can stop early or compare bytes.
MAKE_IMAGES = """
import numpy as np
image = np.random.default_rng(1).random((4096, 4096, 3), dtype=np.float32)
np.save("expected.npy", image)
np.save("actual.npy", np.nextafter(image, np.float32(2)))
"""
TIME_ALLCLOSE = """
import time, numpy as np
expected, actual = np.load("expected.npy"), np.load("actual.npy")
start = time.monotonic()
assert np.allclose(actual, expected)
print(time.monotonic() - start)
"""


def deadlock(bench: Bench) -> None:
    python, formed = Path(sys.executable), bench.folder / "formed"
    scenario = bench.scenario("cycle.py", trials=1, steps=1)

    def with_gilroy() -> float:
        formed.write_text("")
        with bench.started(bench.gilroy(python, "--timeout", PATIENCE, scenario)) as process:
            for line in process.stdout or ():
                if line.split()[:1] == ["cycle"]:
                    seconds = time.monotonic() - float(formed.read_text().split()[0])
                    process.communicate()
                    if bench.results()["findings"][0].get("cycle"):
                        return seconds
                    break
        raise Failed("gilroy reported no cycle")

    def with_pystack() -> float:
        formed.write_text("")
        with bench.started(plain(python, WORKLOADS / "cycle.py", 1)) as process:
            while not formed.read_text() and process.poll() is None:
                time.sleep(0.01)
            start = time.monotonic()
            command = [python, "-m", "pystack", "remote", "--native", process.pid]
            if "cycle.py" not in bench.output(command, {"PYTHONPATH": str(tools)}):
                raise Failed("pystack printed no stack")
            return time.monotonic() - start

    (alone,) = bench.interleave(with_gilroy)
    bench.show("gilroy", spread(alone), bench.judge(statistics.median(alone) <= 0.03, "within 30 ms"))
    tools = bench.tools("pystack")
    ours, theirs = bench.interleave(with_gilroy, with_pystack)
    bench.show("pystack remote --native", spread(theirs))
    bench.show_ratio("  gilroy is this many times as fast", theirs, ours, least=1)


def compare(bench: Bench) -> None:
    python = environment(LIBRARIES["numpy"])
    bench.output([python, "-c", MAKE_IMAGES])
    theirs, ours = bench.interleave(
        lambda: float(bench.output([python, "-c", TIME_ALLCLOSE])),
        lambda: float(bench.output([bench.build / "compare-bench", "expected.npy", "actual.npy"])),
    )
    bench.show("numpy.allclose", spread(theirs))
    bench.show("gilroy", spread(ours))
    bench.show_ratio("  times as fast", theirs, ours, least=3)
