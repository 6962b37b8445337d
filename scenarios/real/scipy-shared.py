"""Threads read one shared matrix through SciPy's filters, solvers, trees and splines."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy import fft, interpolate, linalg, ndimage, signal, sparse, spatial, special

if TYPE_CHECKING:
    from gilroy import Context


def setup(ctx: Context) -> None:
    ctx.state["matrix"] = 50 * np.eye(32) + np.sin(np.arange(1024.0) ** 2).reshape(32, 32)
    ctx.state["tree"] = spatial.KDTree(ctx.state["matrix"].reshape(-1, 2))


def step(ctx: Context) -> None:
    matrix = ctx.state["matrix"]
    ctx.output("median", ndimage.median_filter(matrix, 3))
    ctx.output("zoomed", ndimage.zoom(matrix, 1.5))
    ctx.output("cosines", fft.dctn(matrix))
    ctx.output("filtered", signal.lfilter([1, 2], [1, 0.5], matrix))
    ctx.output("solved", linalg.solve(matrix, matrix[0]))
    ctx.output("squared", (sparse.csr_array(matrix) @ sparse.csr_array(matrix)).toarray())
    ctx.output("nearest", ctx.state["tree"].query(matrix[:, :2] + 0.1)[0])
    ctx.output("spline", interpolate.make_interp_spline(np.arange(32), matrix[0])(np.arange(31) + 0.5))
    ctx.output("bessel", special.jv(1.5, abs(matrix[0])))
