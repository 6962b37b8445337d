# A deterministic campaign, so that its merged shards can be compared with a single run.
workload: requeue.py
steps: 1
trials: 90
timeout: 10m
expect: {kind: exception}
