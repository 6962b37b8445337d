"""Makes cycles with finalisers and weak references."""

import weakref


class Node:
    def __del__(self):
        self.gone = True


def step(ctx):
    nodes = [Node() for _ in range(50)]
    for node in nodes:
        node.all, node.weak = nodes, weakref.ref(node)
    ctx.output("count", len(nodes))
