workload: unlocked.py
trials: 2
steps: 2
