workload: stuck.py
trials: 1
steps: 2
timeout: 300ms
