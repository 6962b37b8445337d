# IIRsymorder1_ic takes its input to be contiguous, so it reads past the end of a reversed view.
workload: scipy-symiirorder1.py
python: ../../../.envs/field-3.15
fill: 255
trials: 1
expect: {kind: mismatch, culprit: IIRsymorder1_ic}
