# SciPy's dopri5_wrap takes a reference to each callback and never drops it.
workload: scipy-dopri5.py
python: ../../.envs/numpy-2.5
audit: steps
expect: {kind: leak, culprit: dopri5_wrap}
