# baddbmm with beta=0 multiplies its unwritten result by zero, so a NaN in it survives.
# https://github.com/pytorch/pytorch/issues/80588
workload: pytorch-80588.py
python: ../../.envs/torch-1.12
fill: 255
expect: {kind: mismatch, culprit: common_checks_baddbmm_bmm}
