"""Classifies seeded pictures with a pretrained ResNet-18, which the first run downloads (47 MB)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import timm
import torch

if TYPE_CHECKING:
    from gilroy import Context

PARAMS = [{"size": 64}, {"size": 96}]

# Loaded once, so that trials share the download and the wait.
MODEL = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()


def step(ctx: Context) -> None:
    size = ctx.params["size"]
    image = torch.rand(1, 3, size, size, generator=torch.Generator().manual_seed(size))
    with torch.inference_mode():
        ctx.output("logits", MODEL(image).numpy())
