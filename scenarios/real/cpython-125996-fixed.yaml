# The mix of cpython-125996.yaml finds nothing in a version that has the fix.
# https://github.com/python/cpython/issues/125996
workload: cpython-125996.py
python: ../../.envs/python-3.14t
threads: {inference: 4}
schedule: plain
steps: 20_000
trials: 10
