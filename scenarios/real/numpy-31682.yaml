# NpyString_acquire_allocators takes two locks in the order of its operands. The locks record no owner.
# https://github.com/numpy/numpy/pull/31682
workload: numpy-31682.py
python: ../../.envs/numpy-2.1
threads: {inference: 4}
schedule: plain
steps: 2000
trials: 10
expect: {kind: deadlock}
