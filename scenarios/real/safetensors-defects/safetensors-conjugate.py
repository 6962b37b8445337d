"""Saves the conjugate of a spectrum, and loads it again."""

from __future__ import annotations

from typing import TYPE_CHECKING

import safetensors.torch
import torch

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    kernel = torch.fft.rfft(torch.arange(8.0)).conj()
    loaded = safetensors.torch.load(safetensors.torch.save({"kernel": kernel}))["kernel"]
    ctx.output("kernel", loaded.numpy(), expect=kernel.resolve_conj().numpy())
