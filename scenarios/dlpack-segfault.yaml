# With no guard, the deleter that lacks the GIL races with a churn thread on Python's free lists,
# and the process really crashes, somewhere innocent.
workload: exchange.py
path: [../build/runtime]
threads: {inference: 1, churn: 1}
guard: false
schedule: plain
steps: 20
trials: 2
env: {REFERENCE_DEFECTS: unlocked-deleter}
expect: {kind: crash}
