# The mix of scipy-18678.yaml finds nothing in a version that has the fix.
# https://github.com/scipy/scipy/issues/18678
workload: scipy-18678.py
python: ../../.envs/numpy-2.5
threads: {inference: 4}
schedule: plain
steps: 50
trials: 3
timeout: 5s
