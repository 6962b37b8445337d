"""Runs each check that needs a GPU within one deadline, and writes one table. `make gpu-check` calls it."""

from __future__ import annotations

import argparse
import json
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

SCENARIOS = Path(__file__).resolve().parents[1] / "scenarios"
# Leaves two of the ten minutes for the build.
DEADLINE_SECONDS = 480
# Real libraries do mishandle a failed allocation of the host's, and those findings would not be false.
ON_HOST = "oom-malloc,oom-python"
ON_DEVICE = ["--skip", ON_HOST]

# A scenario, the most seconds that it may take, and its options.
ROWS: list[tuple[str, int, list[str]]] = [
    ("gpu-pipeline", 40, []),
    ("gpu-sweep", 40, []),
    ("gpu-worker-oom", 30, []),
    ("gpu-worker-oom-control", 30, []),
    ("gpu-callback", 20, []),
    ("gpu-callback-control", 20, []),
    ("gpu/torch-sweep", 100, []),
    ("gpu/cupy-sweep", 60, []),
    ("gpu/reference-plan", 50, ["--duration", "25s", *ON_DEVICE]),
    # `hosts` rightly finds the freed thread state of scenarios/real/pytorch-83101-crash.yaml.
    ("gpu/torch-plan", 100, ["--duration", "60s", "--skip", f"{ON_HOST},hosts"]),
    ("gpu/cupy-plan", 70, ["--duration", "40s", *ON_DEVICE]),
    ("gpu/jax-plan", 130, ["--duration", "50s", *ON_DEVICE]),
]


def describe(scenario: dict[str, Any]) -> str:
    if scenario["verdict"] in {"skipped", "broken"}:
        return str(scenario["reason"])
    parts = [f"{scenario['trials']} trials"]
    parts += [f"{sweep['sites']} {sweep['phase']} sites" for sweep in scenario.get("sweeps", [])]
    parts += [f"{'minor ' * f.get('minor', False)}{f['kind']}: {f['title']}" for f in scenario["findings"]]
    if scenario["unchecked"]:
        parts.append("unchecked: " + ", ".join(sorted({entry["what"] for entry in scenario["unchecked"]})))
    return "; ".join(parts)


def run_row(command: list[str], out: Path, seconds: float) -> tuple[str, str]:
    """Returns the verdict, and what was seen."""
    if seconds <= 0:
        return "not run", "the time had run out"
    with out.with_suffix(".txt").open("w") as log:
        process = subprocess.Popen([*command, "--out", str(out)], stdout=log, stderr=log)
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            process.send_signal(signal.SIGINT)
            process.wait()
            return "timed out", f"after {seconds:.0f} s; see {out.name}.txt"
    summary = out / "summary.json"
    scenarios = json.loads(summary.read_text())["scenarios"] if summary.exists() else []
    if not scenarios:
        return "broken", f"gilroy exited with {process.returncode}; see {out.name}.txt"
    return scenarios[0]["verdict"], describe(scenarios[0])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gilroy")
    parser.add_argument("out", type=Path)
    parser.add_argument("rows", nargs="*", help="all of them, if none is named")
    options = parser.parse_args()
    if unknown := set(options.rows) - {row[0] for row in ROWS}:
        parser.error(f"there is no row {min(unknown)}; the rows are {', '.join(row[0] for row in ROWS)}")
    options.out.mkdir(parents=True)
    deadline, verdicts = time.monotonic() + DEADLINE_SECONDS, set()
    with (options.out / "table.md").open("w", buffering=1) as table:

        def write(line: str) -> None:
            print(line, flush=True)
            print(line, file=table)

        with (options.out / "doctor.txt").open("w") as machine:
            subprocess.run([options.gilroy, "doctor", "--python", sys.executable], stdout=machine)
        write("| Check | Verdict | Seconds | Seen |\n|---|---|---|---|")
        for name, seconds, more in ROWS:
            if options.rows and name not in options.rows:
                continue
            began = time.monotonic()
            command = [options.gilroy, "run", "--python", sys.executable, "--seed", "1", *more]
            command.append(str(SCENARIOS / f"{name}.yaml"))
            verdict, seen = run_row(command, options.out / Path(name).name, min(seconds, deadline - began))
            verdicts.add(verdict)
            cell = " ".join(seen.split()).replace("|", "\\|")
            write(f"| {name} | {verdict} | {time.monotonic() - began:.0f} | {cell} |")
    print(f"\nThe table and each run are in {options.out}")
    return 0 if verdicts <= {"pass", "skipped"} else 1


if __name__ == "__main__":
    sys.exit(main())
