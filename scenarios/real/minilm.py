"""Embeds a batch of sentences with all-MiniLM-L6-v2, through transformers."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import torch
from transformers import AutoModel, AutoTokenizer

if TYPE_CHECKING:
    from gilroy import Context

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
PARAMS = [
    {"sentences": ["The night train was late.", "Nobody had counted the spoons before the guests arrived."]},
    {"sentences": ["Garlic keeps for months in a dry shed."]},
]


def setup(ctx: Context) -> None:
    dtype = getattr(torch, os.environ.get("MINILM_DTYPE", "float32"))
    ctx.state["tokenizer"] = AutoTokenizer.from_pretrained(MODEL)
    ctx.state["model"] = AutoModel.from_pretrained(MODEL).to(dtype).eval()


def step(ctx: Context) -> None:
    batch = ctx.state["tokenizer"](ctx.params["sentences"], padding=True, return_tensors="pt")
    with torch.inference_mode():
        tokens = ctx.state["model"](**batch).last_hidden_state.float()
    weights = batch["attention_mask"].unsqueeze(-1)
    ctx.output("embedding", torch.nn.functional.normalize((tokens * weights).sum(1) / weights.sum(1)))
