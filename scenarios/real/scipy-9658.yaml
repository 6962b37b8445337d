# COBYLA's Fortran wrapper is not re-entrant, and threads switch inside its callback.
# https://github.com/scipy/scipy/issues/9658
workload: scipy-9658.py
python: ../../.envs/numpy-1.19
threads: {inference: 4}
steps: 30
trials: 10
expect: {kind: crash}
