# PyArray_LexSort calls PyErr_Occurred without the GIL. It looks like a plain segfault.
# https://github.com/numpy/numpy/issues/27984
workload: numpy-27984.py
python: ../../.envs/numpy-2.1
steps: 20
trials: 5
expect: {kind: gil-violation}
