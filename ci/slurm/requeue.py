"""Fails for one seed in five. The second task's first attempt stops part-way, to be killed there."""

from __future__ import annotations

import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gilroy import Context

TRIALS_BEFORE_STOP = 10


def step(ctx: Context) -> None:
    if os.environ.get("SLURM_ARRAY_TASK_ID") == "2":
        attempt = os.environ.get("SLURM_RESTART_COUNT", "0")
        seeds = Path(f"attempt-{attempt}")
        seeds.mkdir(exist_ok=True)
        (seeds / str(ctx.seed)).touch()
        if attempt == "0" and len(list(seeds.iterdir())) > TRIALS_BEFORE_STOP:
            Path("stopped").touch()
            threading.Event().wait(600)
    if ctx.seed % 5 == 0:
        raise ValueError("an unlucky seed")
