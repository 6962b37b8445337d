"""Gathers tasks on an event loop of its own."""

import asyncio


async def double(n):
    await asyncio.sleep(0)
    return 2 * n


async def main():
    return sum(await asyncio.gather(*map(double, range(5))))


def step(ctx):
    ctx.output("sum", asyncio.run(main()))
