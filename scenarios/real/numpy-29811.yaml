# numpy.linalg ignores a failed allocation of its work space. The answer is wrong, and nothing is raised.
# https://github.com/numpy/numpy/pull/29811
workload: numpy-29811.py
python: ../../.envs/numpy-1.23
# The upper size leaves out the buffers of OpenBLAS, which crashes without them.
oom: {allocator: malloc, mode: sweep, min_size: 4KiB, max_size: 128KiB}
expect: {kind: oom, title: wrong answer}
