# PyTorch drops a tensor with the GIL released, and OneFlow's DLPack deleter then frees a Python object.
workload: oneflow-dlpack.py
python: ../../../.envs/oneflow-0.9
threads: {inference: 1, churn: 1}
churn: python
steps: 100
trials: 1
expect: {kind: gil-violation, module: _oneflow_internal}
