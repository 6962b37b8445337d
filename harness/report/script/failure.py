import ctypes
import faulthandler
import itertools
import os
import subprocess
import sys
import traceback

from driver import SETTINGS, order, set_up, step

SHIM = """
#include <errno.h>
#include <stddef.h>
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);
long countdown;
static int fails(size_t size)
{
    return size == SIZE && countdown > 0 && !__sync_sub_and_fetch(&countdown, 1) && (errno = ENOMEM);
}
void *malloc(size_t size) { return fails(size) ? NULL : __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return fails(count * size) ? NULL : __libc_calloc(count, size); }
void *realloc(void *old, size_t size) { return fails(size) ? NULL : __libc_realloc(old, size); }
void *memalign(size_t to, size_t size) { return fails(size) ? NULL : __libc_memalign(to, size); }
void *aligned_alloc(size_t to, size_t size) { return memalign(to, size); }
int posix_memalign(void **at, size_t to, size_t size) { return (*at = memalign(to, size)) ? 0 : ENOMEM; }
"""
PATIENCE, NONE_LEFT = 20, 3


def fail_one(nth: int) -> int:
    """After a failure the next pass may raise too, but the one after that must work."""
    set_up()
    countdown = ctypes.c_long.in_dll(ctypes.CDLL(None), "countdown")
    countdown.value = nth
    for iteration in range(4 * len(order)):
        faulthandler.dump_traceback_later(PATIENCE, exit=True)
        if iteration == 2 * len(order) and countdown.value > 0:
            return NONE_LEFT
        try:
            step(iteration)
        except Exception as error:
            if isinstance(error, (SystemError, AssertionError)) or iteration >= 3 * len(order):
                traceback.print_exc()
                return 1
    return 0


def main() -> None:
    """Fails each request of the reported size in turn, in a process of its own, until one does harm."""
    if "NTH" in os.environ:
        os._exit(fail_one(int(os.environ["NTH"])))
    shim = os.path.abspath("fail.so")
    command = ["cc", "-shared", "-fPIC", f"-DSIZE={SETTINGS['size']}", "-o", shim, "-xc", "-"]
    subprocess.run(command, input=SHIM, text=True, check=True)
    for nth in itertools.count(1):
        status = subprocess.call(
            [sys.executable, sys.argv[0]], env={**os.environ, "LD_PRELOAD": shim, "NTH": str(nth)}
        )
        if status == NONE_LEFT:
            return
        if status:
            sys.exit(
                f"Request {nth} for {SETTINGS['size']} bytes failed, and the process ended with {status}."
            )


main()
