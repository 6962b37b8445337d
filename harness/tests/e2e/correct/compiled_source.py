"""Compiles and runs new code, which makes a new class."""

PARAMS = [{"factor": 2}, {"factor": 3}]


def step(ctx):
    names = {}
    exec(f"class Scale:\n    def apply(self, x): return x * {ctx.params['factor']}", names)
    ctx.output("scaled", names["Scale"]().apply(7))
