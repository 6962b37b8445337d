import bugs


def step(ctx):
    bugs.leaks()
