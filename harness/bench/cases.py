"""The real cases as bare workloads, and what a tool other than gilroy makes of one."""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Sequence

from measure import ROOT, Bench, environment

# The bugs in old releases. The scenarios of docs/defects.md need more than the built-in plan.
REPORTED = re.compile(r".*-(\d+|dopri5|sqlite-function|traced-scale)")


@dataclass
class Case:
    workload: Path
    environment: str
    kinds: list[str]
    culprit: str
    title: str
    variables: dict[str, str]

    @property
    def python(self) -> Path:
        return environment(self.environment)

    @property
    def env(self) -> dict[str, str]:
        """As if its environment were activated."""
        prefix = self.python.parents[1].resolve()
        return {**self.variables, "CONDA_PREFIX": str(prefix), "PATH": f"{prefix}/bin:{os.environ['PATH']}"}

    def is_shown_by(self, finding: dict[str, Any]) -> bool:
        function = (finding["culprit"] or {}).get("function") or ""
        return finding["kind"] in self.kinds and self.culprit in function and self.title in finding["title"]


class Outcome(NamedTuple):
    symptom: str
    seconds: float


def read_cases() -> dict[str, Case]:
    """With the first finding that each expects. The first line of each value is enough."""
    found = {}
    for path in sorted((ROOT / "scenarios/real").glob("*.yaml")):
        keys = dict(re.findall(r"^(\w+):\s+(.*)$", path.read_text(), re.MULTILINE))
        kinds = re.search(r"kind: (\[.*?\]|[\w-]+)", keys.get("expect", ""))
        if kinds and REPORTED.fullmatch(path.stem):
            found[path.stem] = Case(
                path.with_name(keys["workload"]),
                Path(keys["python"]).name,
                re.findall(r"[\w-]+", kinds[1]),
                "".join(re.findall(r"culprit: (\w+)", keys["expect"])),
                "".join(re.findall(r"title: ([^,}]+)", keys["expect"])),
                dict(re.findall(r"(\w+): ([^,}]+)", keys.get("env", ""))),
            )
    return found


def run_baseline(bench: Bench, command: Sequence[object], env: dict[str, str], limit: float) -> Outcome:
    """Says what went wrong, if anything did. Disk caches start empty, as they do under gilroy."""
    with tempfile.TemporaryDirectory(dir=bench.folder) as caches:
        start = time.monotonic()
        with bench.started(command, {**env, "TMPDIR": caches, "TORCHINDUCTOR_CACHE_DIR": caches}) as process:
            try:
                process.communicate(timeout=limit)
            except subprocess.TimeoutExpired:
                return Outcome("hangs", limit)
        status = process.returncode
        return Outcome("dies" if status < 0 else "fails" if status else "", time.monotonic() - start)
