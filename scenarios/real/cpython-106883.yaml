# sys._current_frames lets a collection run while it holds the lock on the list of threads.
# https://github.com/python/cpython/issues/106883
workload: cpython-106883.py
python: ../../.envs/python-3.11.7
provoke: [gc]
trials: 6
expect: {kind: deadlock}
