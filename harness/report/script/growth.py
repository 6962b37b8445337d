import ctypes
import gc
import os
import sys
import threading
from array import array

from driver import SETTINGS, order, set_up, step

STRETCHES, STEPS = 4, 200 * len(order)


class HeapSizes(ctypes.Structure):
    """glibc's struct mallinfo."""

    _fields_ = (("sizes", ctypes.c_uint * 10),)


mallinfo = ctypes.CDLL(None).mallinfo
mallinfo.restype = HeapSizes


def measure(watched: list[object]) -> "array[int]":
    gc.collect()
    if SETTINGS["resource"] == "references":
        return array("q", map(sys.getrefcount, watched))
    if SETTINGS["resource"] == "memory":
        _, _, _, _, mapped, _, _, in_use, _, _ = mallinfo().sizes
        return array("q", [mapped + in_use])
    return array(
        "q", [len(os.listdir("/proc/self/" + ("task" if SETTINGS["resource"] == "threads" else "fd")))]
    )


def take_stretch() -> None:
    for iteration in range(STEPS):
        if SETTINGS["new_threads"]:
            thread = threading.Thread(target=step, args=(iteration,))
            thread.start()
            thread.join()
        else:
            step(iteration)


def main() -> None:
    """Exits with 1 if every stretch of steps leaves at least half of what was reported."""
    set_up()
    take_stretch()
    watched = gc.get_objects()
    watched = list({id(each): each for each in watched + gc.get_referents(*watched)}.values())
    amounts = [measure(watched)]
    for _ in range(STRETCHES):
        take_stretch()
        amounts.append(measure(watched))
    status = 0
    for each, series in zip(watched, zip(*amounts)):
        growth = min(after - before for before, after in zip(series, series[1:])) / STEPS
        if growth >= SETTINGS["per_step"] / 2:
            what = (
                f"references to {each!r:.80}"
                if SETTINGS["resource"] == "references"
                else SETTINGS["resource"]
            )
            print(f"{what}: {growth:.4g} more with every step", file=sys.stderr)
            status = 1
    sys.exit(status)


main()
