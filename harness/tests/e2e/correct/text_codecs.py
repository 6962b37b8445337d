"""Normalises text and passes it through a codec that is loaded on first use."""

import unicodedata


def step(ctx):
    ctx.output("bytes", unicodedata.normalize("NFKC", "ﬁlm café ½").encode("utf-16-le"))
