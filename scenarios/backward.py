"""A forward and a backward pass through every operator, starting from an empty cache."""

from typing import Any

import reference


def step(ctx: Any) -> None:
    device = ctx.params.get("device", "cpu")
    reference.empty_cache()  # a warm cache would ask the system for nothing
    image = reference.uniform((1, 4, 8, 8), seed=1, device=device).requires_grad_()
    weight = reference.uniform((4, 4, 3, 3), seed=2, device=device).requires_grad_()

    features = reference.conv2d(image, reference.from_dlpack(weight), padding=1)
    features = reference.add(features, reference.conv2d(image, weight, padding=1))
    features = reference.silu(reference.group_norm(features, 2))
    output = reference.clamp(reference.upsample(reference.concat(features, image), 12, "bilinear"), -1, 1)

    image_gradient, weight_gradient = reference.grad(output, (image, weight))
    ctx.output("image_gradient", image_gradient.to("cpu").wait())
    ctx.output("weight_gradient", weight_gradient.to("cpu").wait())
