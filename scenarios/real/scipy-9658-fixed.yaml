# The mix of scipy-9658.yaml finds nothing in a version that has the fix.
# https://github.com/scipy/scipy/issues/9658
workload: scipy-9658.py
python: ../../.envs/numpy-1.23
threads: {inference: 4}
steps: 30
trials: 10
