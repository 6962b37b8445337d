"""Threads read one shared matrix through sorting, indexing, casts, transforms and linear algebra."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state["matrix"] = 50 * np.eye(48) + np.sin(np.arange(48.0 * 48)).reshape(48, 48)


def step(ctx: Context) -> None:
    matrix = ctx.state["matrix"]
    ctx.output("sorted", np.sort(matrix, axis=0, kind="stable"))
    ctx.output("picked", matrix[matrix > 0.5])
    ctx.output("mixed", matrix.T + matrix.astype("f"))
    ctx.output("unique", np.sort(np.unique(matrix.astype(int))))
    ctx.output("spectrum", np.fft.rfft2(matrix))
    ctx.output("product", np.einsum("ij,jk", matrix, matrix))
    ctx.output("inverse", np.linalg.inv(matrix))
    ctx.output("lengths", np.strings.str_len(matrix[0].astype("T")))
