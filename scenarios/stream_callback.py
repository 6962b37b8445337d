"""A consumer gives a tensor back when its stream catches up, so the deleter runs on the driver's thread."""

import ctypes
from typing import Any

import reference

DELETER_OFFSET = 56  # in a DLManagedTensor
USED = b"used_dltensor"

driver = ctypes.CDLL("libcuda.so.1")
ctypes.pythonapi.PyCapsule_GetPointer.restype = ctypes.c_void_p


def call(function: str, *arguments: object) -> None:
    if code := getattr(driver, function)(*arguments):
        raise RuntimeError(f"{function} gave error {code}")


def setup(ctx: Any) -> None:
    ctx.state["tensor"] = reference.uniform((4,), device="cuda").wait()
    ctx.state["context"] = ctypes.c_void_p()
    call("cuDevicePrimaryCtxRetain", ctypes.byref(ctx.state["context"]), 0)


def step(ctx: Any) -> None:
    capsule = ctypes.py_object(ctx.state["tensor"].__dlpack__())
    managed = ctypes.pythonapi.PyCapsule_GetPointer(capsule, b"dltensor")
    ctypes.pythonapi.PyCapsule_SetName(capsule, USED)
    deleter = ctypes.c_void_p.from_address(managed + DELETER_OFFSET)
    call("cuCtxSetCurrent", ctx.state["context"])
    call("cuLaunchHostFunc", None, deleter, ctypes.c_void_p(managed))
    call("cuStreamSynchronize", None)
