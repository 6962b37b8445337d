# pybind11 keeps the thread state of the call that imported PyTorch. In the next call it waits for the GIL
# that its own thread holds.
# https://github.com/pytorch/pytorch/issues/83101
workload: pytorch-83101.py
python: ../../.envs/torch-1.12
host: callback
steps: 5
trials: 2
expect: {kind: deadlock}
