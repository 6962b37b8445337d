"""Registers a layer whose class is made by a function, and uses it after a collection."""

from __future__ import annotations

import gc
from typing import TYPE_CHECKING

import cv2
import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def scaler(factor: float) -> type:
    class Scale:
        def __init__(self, params: dict[str, object], blobs: list[np.ndarray]) -> None:
            pass

        def forward(self, inputs: list[np.ndarray]) -> list[np.ndarray]:
            return [factor * inputs[0]]

    return Scale


def step(ctx: Context) -> None:
    cv2.dnn_registerLayer("Scale", scaler(2.0))
    gc.collect()
    net = cv2.dnn.Net()
    net.addLayerToPrev("scale", "Scale", cv2.CV_32F, {})
    ctx.output("name", net.getLayer("scale").name)
    cv2.dnn_unregisterLayer("Scale")
