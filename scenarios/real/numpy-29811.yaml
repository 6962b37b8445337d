# numpy.linalg ignores a failed allocation of its work space. The answer is wrong, and nothing is raised.
# https://github.com/numpy/numpy/pull/29811
workload: numpy-29811.py
python: ../../.envs/numpy-1.23
oom: {allocator: malloc, mode: sweep, min_size: 4KiB}
expect: {kind: oom}
