# The control of dlpack-churn: the deleter takes the GIL, and nothing is found.
workload: pipeline.py
path: [../build/runtime]
params: {height: 64, width: 64}
threads: {inference: 1, churn: 1}
steps: 4
trials: 3
