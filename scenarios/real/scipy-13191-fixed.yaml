# The same as scipy-13191.yaml finds nothing in a version without the bug.
# https://github.com/scipy/scipy/issues/13191
workload: scipy-13191.py
python: ../../.envs/numpy-1.23
steps: 3
trials: 1
