# VOID_copyswap swaps a shared array's dtype while other threads read the array.
# https://github.com/numpy/numpy/issues/15387
workload: numpy-15387.py
python: ../../.envs/numpy-1.19
threads: {inference: 4}
schedule: plain
steps: 300
trials: 10
expect: {kind: [mismatch, crash, exception]}
