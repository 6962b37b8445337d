# rankdata keeps a reference to an input that it has to flatten.
# https://github.com/pydata/bottleneck/issues/521
workload: bottleneck-521.py
python: ../../.envs/numpy-2.5
audit: steps
expect: {kind: leak, title: rankdata}
