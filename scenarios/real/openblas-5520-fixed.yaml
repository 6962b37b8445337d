# The same as openblas-5520.yaml finds nothing in a version without the bug.
workload: openblas-5520.py
python: ../../.envs/numpy-2.1
provoke: [fork-after]
trials: 1
