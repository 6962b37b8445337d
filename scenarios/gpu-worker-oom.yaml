# The scheduler thread aborts when it gets no device memory, while the main thread only waits.
workload: readback.py
path: [../build/runtime]
requires: [gpu, reference.require_cuda()]
params: {device: cuda}
oom: {allocator: device, mode: sweep, min_size: 64KiB}
env: {REFERENCE_DEFECTS: worker-abort}
expect: {kind: oom}
