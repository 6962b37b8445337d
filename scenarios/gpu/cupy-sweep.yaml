# Each failed device allocation gives CuPy's own exception, and the next step is right.
workload: cupy_step.py
requires: [gpu, cupy.is_available()]
oom: {allocator: device, mode: sweep, min_size: 1}
tolerance: {'*': {atol: 0.001, rtol: 0.001}}
