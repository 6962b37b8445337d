"""Sorts through the C library, which calls back into Python."""

import ctypes

POINTER = ctypes.POINTER(ctypes.c_int)
COMPARE = ctypes.CFUNCTYPE(ctypes.c_int, POINTER, POINTER)(lambda a, b: a[0] - b[0])
SORT = ctypes.CDLL(None).qsort


def step(ctx):
    values = (ctypes.c_int * 4)(3, 1, 4, 2)
    SORT(values, 4, 4, COMPARE)
