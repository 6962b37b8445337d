# The same as cpython-106883.yaml finds nothing in a version without the bug.
workload: cpython-106883.py
python: ../../.envs/python-3.11
provoke: [gc]
trials: 6
