workload: stale.py
trials: 2
steps: 2
