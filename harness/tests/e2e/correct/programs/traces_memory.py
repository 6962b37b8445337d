"""Puts tracemalloc's allocator over Python's, and takes it away."""

import tracemalloc

tracemalloc.start()
blocks = [bytes(1000) for _ in range(100)]
assert tracemalloc.get_traced_memory()[0] > 100_000
tracemalloc.stop()
