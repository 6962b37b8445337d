# The control of dlpack-segfault: the deleter takes the GIL, and the same threads do not crash.
workload: exchange.py
path: [../build/runtime]
threads: {inference: 1, churn: 1}
guard: false
schedule: plain
steps: 20
trials: 1
