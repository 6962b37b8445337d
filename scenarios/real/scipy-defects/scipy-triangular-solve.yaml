# Py_gstrs never frees the store of the dense matrix that it wraps around the right-hand side.
workload: scipy-triangular-solve.py
python: ../../../.envs/field-3.15
audit: steps
expect: {kind: leak, title: dCreate_Dense_Matrix}
