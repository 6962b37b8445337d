# The mix of numpy-29811.yaml finds nothing in a version that has the fix.
# https://github.com/numpy/numpy/pull/29811
workload: numpy-29811.py
python: ../../.envs/numpy-2.5
# The upper size leaves out the buffers of OpenBLAS, which crashes without them.
oom: {allocator: malloc, mode: sweep, min_size: 4KiB, max_size: 128KiB}
