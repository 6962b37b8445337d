# dopri5_wrap keeps a reference to each callback, and so to each solver.
workload: ../scipy-dopri5.py
python: ../../../.envs/field-3.15
audit: steps
expect: {kind: leak, culprit: dopri5_wrap}
