# A deleter trusts the thread state of the call that imported the module. In the next call it waits
# for the GIL that its own thread holds.
workload: conversion.py
path: [../build/runtime]
host: callback
steps: 5
trials: 2
env: {REFERENCE_DEFECTS: stale-thread-state}
# The freed state may crash the interpreter before it can wait; from 3.13 on, it always does.
expect: {kind: [deadlock, crash]}
