# The wrapper of getrs adds 1 to the caller's pivots for the length of the call, with the GIL released.
workload: scipy-lu-solve.py
python: ../../../.envs/field-3.15
threads: {inference: 4}
schedule: plain
steps: 200
trials: 5
env: {OPENBLAS_NUM_THREADS: 1}
expect: {kind: [mismatch, crash]}
