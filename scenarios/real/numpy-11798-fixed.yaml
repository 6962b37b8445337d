# The same as numpy-11798.yaml finds nothing in a version without the bug.
workload: numpy-11798.py
python: ../../.envs/numpy-1.19
provoke: [signals]
trials: 4
