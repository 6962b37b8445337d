# A generalized ufunc that can't allocate its table of axes sets MemoryError, and yet reports success.
workload: numpy-gufunc-axes.py
python: ../../../.envs/field-3.15
oom: {allocator: malloc, mode: sweep, phase: warm}
expect: {kind: oom, culprit: PyUFunc_GeneralizedFunctionInternal}
