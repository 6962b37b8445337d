# From PyTorch 1.13.0 to 2.11.0, the freed thread state of pytorch-83101.yaml gives a crash instead.
# https://github.com/pytorch/pytorch/issues/83101
workload: pytorch-83101.py
python: ../../.envs/torch-2.10
host: callback
steps: 5
trials: 2
expect: {kind: crash}
