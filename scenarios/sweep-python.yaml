# With no defect on, each failed Python allocation of a forward and backward pass gives a clean
# exception, and the next step is right.
workload: backward.py
path: [../build/runtime]
oom: {allocator: python, mode: sweep, min_size: 1}
