"""A FastAPI server of sentence embeddings, for uvicorn."""

from __future__ import annotations

import torch
from fastapi import FastAPI
from transformers import AutoModel, AutoTokenizer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
tokenizer = AutoTokenizer.from_pretrained(MODEL)
model = AutoModel.from_pretrained(MODEL).eval()
app = FastAPI()


def embed(text: str) -> list[float]:
    with torch.inference_mode():
        tokens = model(**tokenizer(text, return_tensors="pt")).last_hidden_state
    return list(tokens[0].mean(0).tolist())


app.get("/embed")(embed)
