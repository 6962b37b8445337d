# The same as scipy-dopri5.yaml finds nothing in a version without the bug.
workload: scipy-dopri5.py
python: ../../.envs/numpy-2.3
audit: steps
fail_on: leak
