"""Runs a small seeded network."""

import torch


def setup(ctx):
    torch.manual_seed(0)
    ctx.state["net"] = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 3), torch.nn.SiLU())
    ctx.state["image"] = torch.rand(1, 3, 16, 16)


def step(ctx):
    ctx.output("features", ctx.state["net"](ctx.state["image"]))
