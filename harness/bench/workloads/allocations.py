"""Makes and drops small objects of the common types, and does little else."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from stopwatch import stopwatch

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    with stopwatch():
        rows = [{"id": n, "name": str(n), "tags": [n, n + 0.5], "pair": (n, -n)} for n in range(1000, 4000)]
        json.loads(json.dumps(rows))
        blocks = {n: bytearray(2 + n % 255) for n in range(10_000)}
        del rows, blocks
