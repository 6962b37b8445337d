"""Compresses and hashes, with the GIL released."""

import hashlib
import zlib

DATA = bytes(range(256)) * 200


def step(ctx):
    ctx.output("digest", hashlib.sha256(zlib.decompress(zlib.compress(DATA))).digest())
