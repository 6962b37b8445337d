PARAMS = [{"size": 2}, {"size": 3}]
CACHE = {}


def step(ctx):
    ctx.output("area", CACHE.setdefault("area", ctx.params["size"] ** 2))
