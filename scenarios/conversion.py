"""Makes a tensor from an array and converts it, as a host application's callback would."""

from array import array
from typing import Any

import reference

VALUES = array("f", range(24))


def step(ctx: Any) -> None:
    tensor = reference.tensor(VALUES, (1, 2, 3, 4), memory_format="channels_last")
    ctx.output("values", tensor.tobytes(), expect=VALUES.tobytes())
