"""Encodes and decodes JSON of two depths."""

import json

PARAMS = [{"depth": 1}, {"depth": 6}]


def step(ctx):
    value = {"name": "é", "items": [1, 2.5, None]}
    for _ in range(ctx.params["depth"]):
        value = {"inner": value}
    ctx.output("text", json.dumps(json.loads(json.dumps(value)), sort_keys=True))
