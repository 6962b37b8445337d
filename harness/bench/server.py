"""What gilroy costs a real server, as its client sees it."""

from __future__ import annotations

import socket
import sys

from measure import ONE_THREAD, WORKLOADS, Bench, Failed, environment, spread


def free_port() -> int:
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        return int(free.getsockname()[1])


def requests(bench: Bench) -> None:
    python, port, log = environment("torch-2.6-models"), free_port(), bench.folder / "rate"
    tools = bench.tools("fastapi", "uvicorn", python=python)
    env = {**ONE_THREAD, "PYTHONPATH": f"{tools}:{WORKLOADS}", "CONDA_PREFIX": str(python.parents[1])}
    server = ["-m", "uvicorn", "embedding_server:app", "--port", port, "--no-access-log"]
    client = [sys.executable, WORKLOADS / "embedding_client.py", port, log]

    def take_rate() -> float:
        rate = float(log.read_text().split()[0])
        log.unlink()
        return rate

    def alone() -> float:
        with bench.started([python, *server], env) as process:
            if not process.stdout or not any("Uvicorn running" in line for line in process.stdout):
                raise Failed("the server did not start")
            bench.output(client)
        return take_rate()

    def watched() -> float:
        drive = " ".join(f"'{word}'" for word in client)
        bench.output(bench.gilroy(python, "--strict", "--drive", drive, "--ready", port, "--", *server), env)
        return take_rate()

    bare, guarded = bench.interleave(alone, watched)
    bench.show("requests a second with no gilroy", spread(bare, lambda rate: f"{rate:.0f}"))
    bench.show_ratio("  times that, under gilroy", guarded, bare, least=0.8)
