# The text of an finfo is built from its getters' results, which are never released.
workload: pytorch-finfo-repr.py
python: ../../../.envs/torch-2.16
audit: steps
expect: {kind: leak, culprit: THPFInfo_str}
