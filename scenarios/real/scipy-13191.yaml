# The wrapper of dgejsv overwrites an input that is in Fortran order.
# https://github.com/scipy/scipy/issues/13191
workload: scipy-13191.py
python: ../../.envs/scipy-1.5
steps: 3
trials: 1
expect: {kind: mismatch, culprit: f2py_rout__flapack_dgejsv}
