"""Orders records by two StringDType key columns with lexsort."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from gilroy import Context


def step(ctx: Context) -> None:
    town = np.array(["oslo", "bern", "oslo", "riga", "bern"], dtype="T")
    street = np.array(["elm", "oak", "ash", "fir", "elm"], dtype="T")
    ctx.output("order", np.lexsort((street, town)))
