"""Streams the pixels of images that were made from arrays through Arrow."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from PIL import Image

if TYPE_CHECKING:
    from gilroy import Context


SCHEMA = pa.schema([("pixel", pa.uint8())])


def frame(shade: int) -> pa.RecordBatch:
    image = Image.fromarray(np.full((16, 16), shade, np.uint8))
    return pa.record_batch([pa.array(image)], schema=SCHEMA)


def step(ctx: Context) -> None:
    reader = pa.RecordBatchReader.from_batches(SCHEMA, map(frame, range(4)))
    ctx.output("pixels", reader.cast(pa.schema([("pixel", pa.float32())])).read_all()["pixel"].to_numpy())
