# With no defect on, each failed device allocation of a forward and backward pass gives a clean
# exception, and the next step is right.
workload: backward.py
path: [../build/runtime]
requires: [gpu, reference.require_cuda()]
params: {device: cuda}
oom: {allocator: device, mode: sweep, min_size: 1, every: true}
