import bugs


def step(ctx):
    bugs.drops_list()
