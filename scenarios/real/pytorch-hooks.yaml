# Autograd calls Python hooks and drops their results with the GIL held.
workload: pytorch-hooks.py
python: ../../.envs/torch-2.16
threads: {inference: 3, churn: 1}
steps: 50
trials: 3
