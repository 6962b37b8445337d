"""Takes the spectrum of a signal. NumPy swaps the process's SIGINT handler around each FFT, so overlapping
calls leave its own handler installed, and a later Ctrl-C is lost."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    wave = np.sin(np.arange(8192) * 0.05)
    ctx.output("spectrum", np.abs(np.fft.rfft(wave)))
