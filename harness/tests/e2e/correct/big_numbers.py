"""Works with integers and fractions of thousands of bits."""

import fractions
import math


def step(ctx):
    ratio = fractions.Fraction(math.factorial(300), 7**200)
    ctx.output("remainder", ratio.numerator % 1_000_003)
