"""A convolution and its gradient on the GPU, with input from pinned memory."""

from typing import Any

import torch

PARAMS = [{"size": 64}, {"size": 384}]


def setup(ctx: Any) -> None:
    torch.backends.cudnn.deterministic = True
    ctx.state["weight"] = torch.linspace(-1, 1, 8 * 3 * 3 * 3, device="cuda").reshape(8, 3, 3, 3)


def step(ctx: Any) -> None:
    size = ctx.params["size"]
    host = torch.linspace(0, 1, 3 * size * size).reshape(1, 3, size, size).pin_memory()
    image = host.to("cuda").requires_grad_()
    features = torch.nn.functional.conv2d(image, ctx.state["weight"], padding=1).tanh()
    (gradient,) = torch.autograd.grad(features.sum(), image)
    ctx.output("result", {"features": features, "gradient": gradient})
