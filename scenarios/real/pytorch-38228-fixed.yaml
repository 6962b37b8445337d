# The same as pytorch-38228.yaml finds nothing in a version without the bug.
workload: pytorch-38228.py
python: ../../.envs/torch-2.14
provoke: [shutdown]
trials: 4
