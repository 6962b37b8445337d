# The mix of pytorch-83101.yaml finds nothing in a version that has the fix.
# https://github.com/pytorch/pytorch/issues/83101
workload: pytorch-83101.py
python: ../../.envs/torch-2.14
host: callback
steps: 5
trials: 2
