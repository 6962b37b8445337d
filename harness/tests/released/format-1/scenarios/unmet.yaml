workload: idle.py
trials: 2
steps: 2
expect: [deadlock, hang]
