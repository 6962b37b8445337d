import thing


def step(ctx):
    if thing.BROKEN:
        raise ValueError("regression")
