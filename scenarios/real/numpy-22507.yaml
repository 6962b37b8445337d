# PyTorch drops a tensor with the GIL released, and NumPy's DLPack deleter frees a Python object without
# taking it. Nothing shows but for the guard.
# https://github.com/numpy/numpy/issues/22507
workload: numpy-22507.py
python: ../../.envs/torch-1.13
threads: {inference: 1, churn: 1}
steps: 20
trials: 5
expect: {kind: gil-violation, culprit: array_dlpack_deleter}
