# The control of worker-oom: the wait raises MemoryError, and the next step is right.
workload: readback.py
path: [../build/runtime]
oom: {allocator: malloc, mode: sweep, min_size: 64KiB}
