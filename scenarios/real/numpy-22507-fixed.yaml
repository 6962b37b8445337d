# The mix of numpy-22507.yaml finds nothing in a version that has the fix.
# https://github.com/numpy/numpy/issues/22507
workload: numpy-22507.py
python: ../../.envs/torch-1.13-numpy-1.24
threads: {inference: 1, churn: 1}
steps: 20
trials: 5
