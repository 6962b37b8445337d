"""Prints a traceback, and goes on."""

import traceback

try:
    int("one")
except ValueError:
    traceback.print_exc()
