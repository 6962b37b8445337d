import os


def step(ctx):
    os.read(os.pipe()[0], 1)
