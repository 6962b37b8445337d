import bugs


def step(ctx):
    bugs.writes_to_null()
