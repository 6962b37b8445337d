# The same as pytorch-80588.yaml finds nothing in a version without the bug.
# https://github.com/pytorch/pytorch/issues/80588
workload: pytorch-80588.py
python: ../../.envs/torch-2.6
fill: 255
