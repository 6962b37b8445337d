import bugs


def step(ctx):
    bugs.inverts_gil()
