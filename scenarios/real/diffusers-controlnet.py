"""Draws an image from an edge map in 8 steps, with a ControlNet pipeline of small seeded weights."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
from diffusers import (
    AutoencoderKL,
    ControlNetModel,
    DDIMScheduler,
    StableDiffusionControlNetPipeline,
    UNet2DConditionModel,
)

if TYPE_CHECKING:
    from gilroy import Context

PARAMS = [{"height": 32, "width": 32}, {"height": 32, "width": 48}, {"height": 48, "width": 64}]


def setup(ctx: Context) -> None:
    shape = {"block_out_channels": (8, 16), "layers_per_block": 1, "norm_num_groups": 4}
    down = {"down_block_types": ("DownBlock2D", "CrossAttnDownBlock2D"), "cross_attention_dim": 16}
    models = {
        "unet": UNet2DConditionModel(up_block_types=("CrossAttnUpBlock2D", "UpBlock2D"), **down, **shape),
        "controlnet": ControlNetModel(conditioning_embedding_out_channels=(4, 8), **down, **shape),
        "vae": AutoencoderKL(
            down_block_types=("DownEncoderBlock2D",) * 2, up_block_types=("UpDecoderBlock2D",) * 2, **shape
        ),
    }
    # A new ControlNet's last layers are zero, which would leave the edge map without effect.
    generator = torch.Generator().manual_seed(0)
    for model in models.values():
        for weight in model.eval().parameters():
            if weight.dim() > 1:
                weight.data.uniform_(-1, 1, generator=generator).div_(weight[0].numel() ** 0.5)
            elif weight.std() > 0:
                weight.data.uniform_(-0.1, 0.1, generator=generator)
    ctx.state["models"] = models


def step(ctx: Context) -> None:
    height, width = ctx.params["height"], ctx.params["width"]
    # A scheduler keeps the state of one run, so threads share only the models.
    pipeline = StableDiffusionControlNetPipeline(
        scheduler=DDIMScheduler(steps_offset=1, clip_sample=False),
        text_encoder=None,
        tokenizer=None,
        safety_checker=None,
        feature_extractor=None,
        requires_safety_checker=False,
        **ctx.state["models"],
    )
    pipeline.set_progress_bar_config(disable=True)
    edges = torch.zeros(1, 3, height, width)
    edges[..., height // 4, :] = edges[..., width // 2] = 1
    generator = torch.Generator().manual_seed(1)
    result = pipeline(
        prompt_embeds=torch.rand(1, 4, 16, generator=generator),
        latents=torch.rand(1, 4, height // 2, width // 2, generator=generator) - 0.5,
        image=edges,
        num_inference_steps=8,
        guidance_scale=1.0,
    )
    ctx.output("result", result)
