# The mix of numpy-5570.yaml finds nothing in a version that has the fix.
# https://github.com/numpy/numpy/issues/5570
workload: numpy-5570.py
python: ../../.envs/numpy-1.23
oom: {allocator: python, mode: sweep, min_size: 1}
