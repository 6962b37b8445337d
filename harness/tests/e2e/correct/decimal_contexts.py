"""Divides at a precision that each step sets for its own thread."""

import decimal

PARAMS = [{"digits": 5}, {"digits": 80}]


def step(ctx):
    with decimal.localcontext() as context:
        context.prec = ctx.params["digits"]
        ctx.output("seventh", str(decimal.Decimal(1) / 7))
