# On a free-threaded build, threads that share an OrderedDict corrupt it. The fault shows elsewhere.
# https://github.com/python/cpython/issues/125996
workload: cpython-125996.py
python: ../../.envs/python-3.13t
threads: {inference: 4}
schedule: plain
steps: 20_000
trials: 10
expect: {kind: crash}
