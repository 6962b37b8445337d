# An exception on a worker of a parallel loop is set on that worker's thread state, and lost. The call returns
# a result that is partly computed.
workload: numba-prange-exception.py
python: ../../../.envs/field-3.14
env: {NUMBA_NUM_THREADS: 2}
steps: 1
trials: 1
expect: {kind: mismatch, title: refused}
