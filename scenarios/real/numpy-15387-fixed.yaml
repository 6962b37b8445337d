# The mix of numpy-15387.yaml finds nothing in a version that has the fix.
# https://github.com/numpy/numpy/issues/15387
workload: numpy-15387.py
python: ../../.envs/numpy-1.23
threads: {inference: 4}
schedule: plain
steps: 300
trials: 10
