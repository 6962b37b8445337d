"""Builds networks with a layer that is written in Python, which each thread registers for itself."""

from __future__ import annotations

from typing import TYPE_CHECKING

import cv2
import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


class Double:
    def __init__(self, params: dict[str, object], blobs: list[np.ndarray]) -> None:
        pass

    def forward(self, inputs: list[np.ndarray]) -> list[np.ndarray]:
        return [2 * inputs[0]]


def step(ctx: Context) -> None:
    kind = f"Double{ctx.thread}"
    cv2.dnn_registerLayer(kind, Double)
    net = cv2.dnn.Net()
    net.addLayerToPrev("double", kind, cv2.CV_32F, {})
    ctx.output("name", net.getLayer("double").name)
    cv2.dnn_unregisterLayer(kind)
