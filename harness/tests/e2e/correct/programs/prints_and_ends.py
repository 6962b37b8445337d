"""Writes to both streams, and more than a pipe holds."""

import sys

print("x" * 100_000)
print("Traceback (most recent call last): is only text here", file=sys.stderr)
