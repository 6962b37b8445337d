import bugs


def step(ctx):
    if ctx.thread == 1:
        [bugs.writes_to_null, bugs.writes_elsewhere][ctx.seed % 2]()
