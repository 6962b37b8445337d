# replace writes to an array that is read-only, where it should raise.
workload: bottleneck-replace-read-only.py
python: ../../../.envs/field-3.15
trials: 1
steps: 2
expect: {kind: crash, culprit: replace_float64}
