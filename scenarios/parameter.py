"""Marks a shared parameter as needing gradients, as a training loop does at each step."""

from typing import Any

import reference


def setup(ctx: Any) -> None:
    ctx.state["weight"] = reference.uniform((4,))


def step(ctx: Any) -> None:
    ctx.output("needs gradient", ctx.state["weight"].requires_grad_().requires_grad)
