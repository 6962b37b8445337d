# With parallel=True, an array expression is fused with the assignment of its result, although the two sides
# overlap. Without it, the result is NumPy's.
workload: numba-parallel-overlap.py
python: ../../../.envs/field-3.14
env: {NUMBA_NUM_THREADS: 1}
steps: 1
trials: 1
expect: {kind: mismatch, title: mirrored}
