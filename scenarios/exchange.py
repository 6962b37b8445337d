"""Many tensors cross DLPack. Their consumer is the scheduler thread, which drops them without the GIL."""

from typing import Any

import reference

BATCH = 2000


def setup(ctx: Any) -> None:
    ctx.state["one"] = reference.uniform((1,), low=1, high=1).wait()


def step(ctx: Any) -> None:
    total = reference.uniform((1,), low=0, high=0)
    for _ in range(BATCH):
        total = reference.add(total, reference.from_dlpack(ctx.state["one"]))
    ctx.output("total", total.item(), expect=float(BATCH))
