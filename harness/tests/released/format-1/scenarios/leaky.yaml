workload: leaky.py
trials: 1
steps: 128
