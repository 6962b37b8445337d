# Correct use of CuPy gives no finding that fails the run.
workload: cupy_step.py
requires: [gpu, cupy.is_available()]
plan: true
tolerance: {'*': {atol: 0.001, rtol: 0.001}}
