# The control of autograd-worker: the waiting thread makes the objects.
workload: backward.py
path: [../build/runtime]
steps: 10
trials: 3
