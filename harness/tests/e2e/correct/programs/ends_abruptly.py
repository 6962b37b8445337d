"""Leaves with os._exit, as a forked worker does."""

import os

os._exit(0)
