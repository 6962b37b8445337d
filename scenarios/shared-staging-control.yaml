# The control of shared-staging: a thread is held at each write that the runtime shares, and none does harm.
workload: download.py
path: [../build/runtime]
schedule: races
