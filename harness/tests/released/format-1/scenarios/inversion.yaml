workload: inversion.py
trials: 2
steps: 2
