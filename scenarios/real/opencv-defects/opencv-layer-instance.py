"""Builds a network with a layer that is written in Python."""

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


def setup(ctx: Context) -> None:
    cv2.dnn_registerLayer("Double", Double)


def step(ctx: Context) -> None:
    net = cv2.dnn.Net()
    net.addLayerToPrev("double", "Double", cv2.CV_32F, {})
    ctx.output("layer", net.getLayer("double").type)
