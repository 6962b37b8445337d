"""An edge map steers the reference runtime's U-Net through 8 denoising steps to an RGB image."""

from __future__ import annotations

import os
import zlib
from array import array
from pathlib import Path
from typing import Any

import reference

PARAMS = [{"height": 64, "width": 64}, {"height": 96, "width": 128}]

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
MODEL_SEED = 7
DEVICE = os.environ.get("PIPELINE_DEVICE", "cpu")  # no parameter, so that all devices share the goldens
DEVICE_BYTES = 256 << 20  # a small device, so that waste runs it out of memory

edge_maps: dict[tuple[int, int], bytes] = {}


def read_edges(height: int, width: int) -> bytes:
    """Reads as float32 what fixtures/draw.py wrote: one chunk of grey rows, each after a filter byte."""
    if (height, width) not in edge_maps:
        png = (FIXTURES / f"edges-{height}x{width}.png").read_bytes()
        rows = zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4 :])
        grey = [value / 255 for index, value in enumerate(rows) if index % (width + 1)]
        edge_maps[height, width] = array("f", grey).tobytes()
    return edge_maps[height, width]


def setup(ctx: Any) -> None:
    reference.set_capacity(DEVICE_BYTES, DEVICE)
    ctx.state["pipeline"] = reference.Pipeline(MODEL_SEED, DEVICE)
    for case in PARAMS:
        read_edges(case["height"], case["width"])


def step(ctx: Any) -> None:
    height, width, pipeline = ctx.params["height"], ctx.params["width"], ctx.state["pipeline"]
    edges = reference.tensor(read_edges(height, width), (1, 1, height, width), DEVICE)

    # The edges reach the pipeline through DLPack, as they would from another framework.
    borrowed = reference.from_dlpack(edges)
    image = pipeline(borrowed).wait()
    del borrowed

    ctx.output("image", image)
    if DEVICE != "cpu":
        return  # the attributes name their device
    for name, attributes in pipeline.attributes(edges.shape).items():
        ctx.attrs(name, attributes)
