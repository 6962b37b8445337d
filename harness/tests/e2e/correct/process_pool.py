"""Shares a pool of spawned processes, which import this file."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor


def square(n):
    return n * n


def setup(ctx):
    ctx.state["pool"] = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    ctx.state["pool"].submit(square, 0).result()


def step(ctx):
    ctx.output("square", ctx.state["pool"].submit(square, 7).result())
