# A DLPack deleter frees a Python object without the GIL. The guard names it at the first bad free.
workload: pipeline.py
path: [../build/runtime]
params: {height: 64, width: 64}
threads: {inference: 1, churn: 1}
steps: 4
trials: 3
env: {REFERENCE_DEFECTS: unlocked-deleter}
expect: {kind: gil-violation, culprit: dlpack_delete}
