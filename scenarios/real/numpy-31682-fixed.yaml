# The mix of numpy-31682.yaml finds nothing in a version that has the fix.
# https://github.com/numpy/numpy/pull/31682
workload: numpy-31682.py
python: ../../.envs/numpy-2.5
threads: {inference: 4}
schedule: plain
steps: 2000
trials: 10
