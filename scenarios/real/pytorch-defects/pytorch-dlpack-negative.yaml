# A tensor can be negated by a flag. __dlpack__ refuses the like flag for conjugation, and ignores this one.
workload: pytorch-dlpack-negative.py
python: ../../../.envs/torch-2.16
steps: 1
trials: 1
expect: {kind: mismatch, title: imaginary}
