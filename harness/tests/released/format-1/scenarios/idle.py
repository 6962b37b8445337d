def step(ctx):
    pass
