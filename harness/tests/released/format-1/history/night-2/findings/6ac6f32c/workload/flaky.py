import os
import time


def parse():
    raise ValueError("größe <3> & more")


def look_up():
    raise KeyError("rare")


def step(ctx):
    if str(ctx.seed) in os.environ.get("PAUSE_AT", "").split():
        open(f"paused-{ctx.seed}", "w").close()
        time.sleep(600)
    broken = os.environ.get("BROKEN", "parse look_up")
    if "parse" in broken and ctx.seed % 3 == 0:
        parse()
    if "look_up" in broken and ctx.seed % 3 == 1:
        look_up()
