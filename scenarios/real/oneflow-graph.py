"""Runs an upsampling block as an nn.Graph at changing shapes, against the eager result."""

from __future__ import annotations

from typing import TYPE_CHECKING

import oneflow as flow

if TYPE_CHECKING:
    from gilroy import Context

PARAMS = [{"height": 8, "width": 8}, {"height": 12, "width": 16}]


class Upsample(flow.nn.Graph):  # type: ignore[misc]
    def build(self, image: flow.Tensor) -> flow.Tensor:
        return upsample(image)


def upsample(image: flow.Tensor) -> flow.Tensor:
    return flow.nn.functional.interpolate(image, size=(24, 32), mode="nearest").relu()


def step(ctx: Context) -> None:
    shape = ctx.params["height"], ctx.params["width"]
    image = flow.linspace(-1, 1, shape[0] * shape[1]).reshape(1, 1, *shape)
    # This release compiles a graph for one shape, and refuses another.
    key = ctx.thread, shape
    if key not in ctx.state:
        ctx.state[key] = Upsample()
    ctx.output("image", ctx.state[key](image).numpy(), expect=upsample(image).numpy())
