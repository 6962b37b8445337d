"""Grows a block of the C library's, and checks each request."""

import ctypes

LIBC = ctypes.CDLL(None)
LIBC.realloc.restype = ctypes.c_void_p
LIBC.realloc.argtypes = [ctypes.c_void_p, ctypes.c_size_t]
LIBC.free.argtypes = [ctypes.c_void_p]


def step(_ctx):
    block = None
    try:
        for size in (100, 200_000):
            larger = LIBC.realloc(block, size)
            if not larger:
                raise MemoryError
            block = larger
            ctypes.memset(block, 1, size)
    finally:
        LIBC.free(block)
