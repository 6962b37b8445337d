# With per, splprep overwrites the last point of the caller's array with the first.
workload: scipy-splprep.py
python: ../../../.envs/field-3.15
steps: 3
trials: 1
expect: {kind: mismatch, title: writes to}
