# An autograd worker wraps a gradient in a Python object without the GIL.
workload: backward.py
path: [../build/runtime]
steps: 10
trials: 3
env: {REFERENCE_DEFECTS: unlocked-gradient}
expect: {kind: gil-violation, culprit: tensor_wrap}
