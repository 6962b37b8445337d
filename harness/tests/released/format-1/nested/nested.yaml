workload: nested.py
golden: golden
trials: 2
steps: 2
