workload: regression.py
steps: 1
