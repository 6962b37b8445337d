workload: unloadable.py
trials: 2
steps: 2
