"""Talks to itself over a pair of sockets."""

import socket


def step(ctx):
    near, far = socket.socketpair()
    with near, far:
        near.sendall(b"ping")
        ctx.output("heard", far.recv(4))
