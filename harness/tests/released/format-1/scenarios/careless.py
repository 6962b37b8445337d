import bugs


def step(ctx):
    bugs.checks_malloc()
    bugs.trusts_malloc()
    bugs.trusts_small_malloc()
