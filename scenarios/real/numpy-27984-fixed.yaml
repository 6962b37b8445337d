# The mix of numpy-27984.yaml finds nothing in a version that has the fix.
# https://github.com/numpy/numpy/issues/27984
workload: numpy-27984.py
python: ../../.envs/numpy-2.5
steps: 20
trials: 5
