"""Asks the server on a port for embeddings, over two connections, and writes its rate to a file."""

from __future__ import annotations

import http.client
import sys
import time
from concurrent.futures import ThreadPoolExecutor

CONNECTIONS, WARM_UP, REQUESTS = 2, 20, 300


def ask(count: int) -> None:
    connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
    for number in range(count):
        connection.request("GET", f"/embed?text=The+night+train+was+{number % 50}+minutes+late")
        response = connection.getresponse()
        if not response.read() or response.status != 200:
            raise RuntimeError(f"the server answered with status {response.status}")


with ThreadPoolExecutor(CONNECTIONS) as pool:
    list(pool.map(ask, [WARM_UP] * CONNECTIONS))
    began = time.monotonic()
    list(pool.map(ask, [REQUESTS] * CONNECTIONS))
with open(sys.argv[2], "a") as log:
    print(CONNECTIONS * REQUESTS / (time.monotonic() - began), file=log)
