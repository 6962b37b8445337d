"""One small matrix product."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    ctx.output("product", np.ones((16, 16)) @ np.eye(16))
