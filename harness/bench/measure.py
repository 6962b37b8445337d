"""What the rows share: running commands, interleaving them, and printing figures."""

from __future__ import annotations

import json
import os
import resource
import shutil
import signal
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator, Mapping, NamedTuple, Sequence, TypeVar

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
WORKLOADS = HERE / "workloads"
LIBRARIES = {"numpy": "numpy-2.5", "torch": "torch-2.14"}
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
LONGEST_COMMAND = 1800

Value = TypeVar("Value")


class Missing(Exception):
    """An environment or a tool is absent."""


class Failed(Exception):
    """What was measured did not do its job."""


class Times(NamedTuple):
    wall: float
    cpu: float


def environment(name: str) -> Path:
    python = ROOT / ".envs" / name / "bin/python"
    if not python.exists():
        raise Missing(f"there is no .envs/{name}; `ci/environments.sh {name}` builds it")
    return python


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def spread(values: Sequence[float], show: Callable[[float], str] = duration) -> str:
    return f"{show(statistics.median(values))} [{show(min(values))}, {show(max(values))}]"


@dataclass
class Bench:
    build: Path
    folder: Path
    rounds: int
    part: str
    missed: bool = False

    def choose(self, parts: Iterable[str]) -> list[str]:
        known = list(parts)
        chosen = self.part.split(",") if self.part else known
        for part in chosen:
            if part not in known:
                raise Failed(f"there is no part {part}; choose among {', '.join(known)}")
        return chosen

    def for_each(self, parts: Iterable[str], measure: Callable[[str], None]) -> None:
        for part in self.choose(parts):
            try:
                measure(part)
            except Missing as reason:
                print(f"  {part} was not measured: {reason}", flush=True)

    def tools(self, *packages: str, python: Path = Path(sys.executable)) -> Path:
        """Installs packages for an interpreter under the build folder, once, and returns their folder."""
        tag = self.output([python, "-c", "import sysconfig; print(sysconfig.get_config_var('SOABI'))"])
        target = self.build / "bench" / f"{packages[0]}-{tag.strip()}"
        if not target.exists():
            print(f"  installing {', '.join(packages)} into {target}", flush=True)
            draft = self.folder / "tools"
            try:
                self.output([python, "-m", "pip", "install", "--quiet", "--target", draft, *packages])
            except Failed as error:
                shutil.rmtree(draft, ignore_errors=True)
                raise Missing(f"pip could not install {', '.join(packages)}") from error
            target.parent.mkdir(exist_ok=True)
            shutil.move(str(draft), target)
        return target

    @contextmanager
    def started(
        self, command: Sequence[object], env: Mapping[str, str] = ONE_THREAD, quiet: bool = False
    ) -> Iterator[subprocess.Popen[str]]:
        """Starts a command in a group of its own, which is killed afterwards."""
        with subprocess.Popen(
            [str(word) for word in command],
            cwd=self.folder,
            env={**os.environ, **env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL if quiet else subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)

    def output(
        self, command: Sequence[object], env: Mapping[str, str] = ONE_THREAD, statuses: Sequence[int] = (0,)
    ) -> str:
        with self.started(command, env) as process:
            text = process.communicate(timeout=LONGEST_COMMAND)[0]
        if process.returncode not in statuses:
            raise Failed(f"{' '.join(map(str, command))} exited with {process.returncode}:\n{text[-2000:]}")
        return text

    def timed(self, command: Sequence[object], statuses: Sequence[int] = (0,)) -> Times:
        cpu, wall = children_cpu(), time.monotonic()
        self.output(command, statuses=statuses)
        return Times(time.monotonic() - wall, children_cpu() - cpu)

    def gilroy(self, python: Path, *arguments: object, seed: int = 1) -> list[object]:
        """The command for a run, whose results replace the last one's."""
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        return [self.build / "gilroy", "run", "--python", python, "--seed", seed, "--out", "out", *arguments]

    def scenario(self, workload: str, **keys: object) -> Path:
        path = self.folder / "bench.yaml"
        path.write_text(json.dumps({"workload": str(WORKLOADS / workload), **keys}))
        return path

    def results(self) -> dict[str, Any]:
        """The last run's scenario so far."""
        path = self.folder / "out/summary.json"
        scenarios = json.loads(path.read_text())["scenarios"] if path.exists() else []
        return dict(scenarios[0]) if scenarios else {"trials": 0, "findings": []}

    def interleave(self, *sides: Callable[[], Value], repeats: int = 1) -> list[list[Value]]:
        """Runs each side once a round, and starts each round with a different one."""
        samples: list[list[Value]] = [[] for _ in sides]
        for first in range(self.rounds * repeats):
            for turn in range(len(sides)):
                side = (first + turn) % len(sides)
                samples[side].append(sides[side]())
        return samples

    def judge(self, met: bool, target: str) -> str:
        self.missed |= not met
        return f"{'met' if met else 'MISSED'}: {target}"

    def show(self, label: str, figure: str, verdict: str = "") -> None:
        print(f"  {label:<44} {figure:<34} {verdict}".rstrip(), flush=True)

    def show_ratio(
        self, label: str, above: Sequence[float], below: Sequence[float], least: float = 0, most: float = 0
    ) -> None:
        """Ratios are taken within each round, where both sides met the same load."""
        ratios = [a / b for a, b in zip(above, below)]
        middle, verdict = statistics.median(ratios), ""
        if least:
            verdict = self.judge(middle >= least, f"at least {least:.3g}")
        if most:
            verdict = self.judge(middle <= most, f"at most {most:g}")
        self.show(label, spread(ratios, lambda ratio: f"{ratio:.{2 if ratio < 10 else 0}f}"), verdict)


def plain(python: Path, workload: Path, *options: object) -> list[object]:
    """The command that runs a workload with no gilroy."""
    return [python, HERE / "loop.py", workload, *options]
