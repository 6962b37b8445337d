# replace steps through an array by whole items, so in a field of packed records it reads and writes the wrong
# bytes.
workload: bottleneck-replace-field.py
python: ../../../.envs/field-3.15
trials: 1
steps: 2
expect: {kind: mismatch, title: own reference}
