# A trace freezes a resize scale, so at a second size the shape is right and most values are wrong. The bug is
# the workload's own.
workload: pytorch-traced-scale.py
python: ../../.envs/torch-1.12
steps: 4
trials: 1
expect: {kind: mismatch}
