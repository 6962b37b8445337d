# With no guard, the deleter that lacks the GIL races with the churn and inference threads on Python's
# free lists, and the process really crashes, somewhere innocent.
workload: exchange.py
path: [../build/runtime]
threads: {inference: 1, churn: 1}
guard: false
schedule: plain
steps: 2000 # the first step or two crash on two cores; one core can take hundreds
trials: 1
env: {REFERENCE_DEFECTS: unlocked-deleter}
expect: {kind: crash}
