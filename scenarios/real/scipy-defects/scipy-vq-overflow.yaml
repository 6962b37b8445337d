# _vq_small_nf writes a code only for a distance below infinity, and the codes start out unwritten.
workload: scipy-vq-overflow.py
python: ../../../.envs/field-3.15
fill: 255
trials: 1
expect: {kind: mismatch, title: unwritten}
