# The same as numpy-29707.yaml finds nothing in a version without the bug.
# https://github.com/numpy/numpy/issues/29707
workload: numpy-29707.py
python: ../../.envs/torch-2.6
audit: steps
fail_on: leak
