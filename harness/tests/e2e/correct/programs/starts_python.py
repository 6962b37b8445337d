"""Talks to another Python through pipes."""

import subprocess
import sys

said = subprocess.check_output([sys.executable, "-S", "-c", "print(input().upper())"], input=b"hello\n")
assert said == b"HELLO\n"
