# The scheduler thread aborts when it gets no memory, while the main thread only waits for a value.
workload: readback.py
path: [../build/runtime]
oom: {allocator: malloc, mode: sweep, min_size: 64KiB}
env: {REFERENCE_DEFECTS: worker-abort}
expect: {kind: oom}
