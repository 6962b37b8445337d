"""Queues operators on OneFlow's asynchronous virtual machine, and waits for their result."""

from __future__ import annotations

from typing import TYPE_CHECKING

import oneflow as flow

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    ones = flow.ones(512, 1024)
    ctx.output("mean", (ones + ones).mean().item(), expect=2.0)
