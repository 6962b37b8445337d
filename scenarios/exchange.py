"""Many tensors cross DLPack and are then dropped at once, with the GIL released."""

from typing import Any

import reference

BATCH = 2000


def setup(ctx: Any) -> None:
    ctx.state["one"] = reference.uniform((1,), low=1, high=1).wait()


def step(ctx: Any) -> None:
    # The tape keeps every borrowed tensor alive until the total goes.
    total = reference.uniform((1,), low=0, high=0).requires_grad_()
    for _ in range(BATCH):
        total = reference.add(total, reference.from_dlpack(ctx.state["one"]))
    ctx.output("total", total.item(), expect=float(BATCH))
    del total
