# The control of gpu-worker-oom: the wait raises MemoryError, and the next step is right.
workload: readback.py
path: [../build/runtime]
requires: [gpu, reference.require_cuda()]
params: {device: cuda}
oom: {allocator: device, mode: sweep, min_size: 64KiB}
