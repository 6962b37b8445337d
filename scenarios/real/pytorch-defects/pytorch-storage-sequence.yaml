# The storage's constructor returns without releasing the new storage when an item is not a byte.
workload: pytorch-storage-sequence.py
python: ../../../.envs/torch-2.16
audit: steps
expect: {kind: leak, culprit: THPStorage_pynew}
