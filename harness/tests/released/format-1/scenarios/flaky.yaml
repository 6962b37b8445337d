workload: flaky.py
trials: 16
steps: 1
timeout: 60s
