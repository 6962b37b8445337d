# Generator.__setstate__ drops the references that manual_seed and set_state return, so no copied or unpickled
# generator is ever freed.
workload: pytorch-generator-copy.py
python: ../../../.envs/torch-2.16
audit: steps
expect: {kind: leak, culprit: THPGenerator_pickleSetState}
