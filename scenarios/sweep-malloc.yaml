# With no defect on, each failed malloc of a forward and backward pass gives a clean exception, and the
# next step is right.
workload: backward.py
path: [../build/runtime]
oom: {allocator: malloc, mode: sweep, min_size: 1}
