"""What NumPy's own tests take as an unchanged program."""

from __future__ import annotations

import time

from measure import LIBRARIES, ONE_THREAD, Bench, environment, spread

PACKAGES = {"some": ("numpy.fft", "numpy.ma", "numpy.polynomial"), "all": ("numpy",)}


def numpy_tests(bench: Bench) -> None:
    python = environment(LIBRARIES["numpy"])
    env = {**ONE_THREAD, "PYTHONPATH": str(bench.tools("hypothesis", "pytest", python=python))}

    def timed(command: list[object]) -> float:
        """A few of them fail where there is no compiler for the extensions that they build."""
        start = time.monotonic()
        bench.output(command, env, statuses=(0, 1))
        return time.monotonic() - start

    def measure(name: str) -> None:
        tests = ["-m", "pytest", "-q", "-m", "not slow", "--pyargs", *PACKAGES[name]]
        timed([python, *tests, "--collect-only"])
        bare, watched = bench.interleave(
            lambda: timed([python, *tests]), lambda: timed(bench.gilroy(python, "--", *tests))
        )
        bench.show(f"{', '.join(PACKAGES[name])}", spread(bare), f"{bench.results()['steps']} tests")
        bench.show_ratio("  times that, under gilroy", watched, bare, most=1.25)

    bench.for_each(PACKAGES, measure)
