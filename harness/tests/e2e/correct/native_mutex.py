"""Holds a pthread mutex across calls that give up the GIL."""

import ctypes

LIBC = ctypes.CDLL(None)
MUTEX = ctypes.create_string_buffer(64)


def step(_ctx):
    LIBC.pthread_mutex_lock(MUTEX)
    try:
        LIBC.sched_yield()
    finally:
        LIBC.pthread_mutex_unlock(MUTEX)
