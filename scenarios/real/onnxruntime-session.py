"""Threads share one ONNX Runtime session, which convolves and resizes at changing resolutions."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import onnx.parser
import onnxruntime

if TYPE_CHECKING:
    from gilroy import Context

PARAMS = [{"size": 16}, {"size": 40}]

MODEL = """
<ir_version: 9, opset_import: ["": 19]>
block (float[1, 3, H, W] image, float[4, 3, 3, 3] weight) => (float[1, 4, ?, ?] resized)
<float[4] scales = {1, 1, 2, 2}> {
    features = Conv(image, weight)
    active = Relu(features)
    resized = Resize(active, , scales)
}
"""


def setup(ctx: Context) -> None:
    ctx.state["session"] = onnxruntime.InferenceSession(onnx.parser.parse_model(MODEL).SerializeToString())


def step(ctx: Context) -> None:
    size = ctx.params["size"]
    inputs = {
        "image": np.linspace(0, 1, 3 * size * size, dtype="f").reshape(1, 3, size, size),
        "weight": np.linspace(-1, 1, 108, dtype="f").reshape(4, 3, 3, 3),
    }
    ctx.output("resized", ctx.state["session"].run(None, inputs)[0])
