"""Judges the mood of sentences with DistilBERT, through transformers' pipeline."""

from __future__ import annotations

from typing import TYPE_CHECKING

from transformers import pipeline

if TYPE_CHECKING:
    from gilroy import Context

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
PARAMS = [
    {"sentences": ["The soup was wonderful.", "It rained, and the train was late."]},
    {"sentences": ["I suppose it will do."]},
]


def setup(ctx: Context) -> None:
    ctx.state["classify"] = pipeline("text-classification", model=MODEL, top_k=None, device="cpu")


def step(ctx: Context) -> None:
    ctx.output("result", ctx.state["classify"](ctx.params["sentences"]))
