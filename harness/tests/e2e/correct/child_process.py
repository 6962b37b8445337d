"""Reads a child process's output."""

import subprocess


def step(ctx):
    ctx.output("said", subprocess.check_output(["echo", "hello"]))
