# For a matrix with no rows the solver returns early, and nnls hands back a solution that it never wrote.
workload: scipy-nnls-empty.py
python: ../../../.envs/field-3.15
fill: 255
trials: 1
expect: {kind: mismatch, title: unwritten}
