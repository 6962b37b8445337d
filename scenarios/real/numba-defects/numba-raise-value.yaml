# An exception with an argument that is known only at run time leaks that argument, and its pickled parts.
workload: numba-raise-value.py
python: ../../../.envs/field-3.14
audit: steps
expect: {kind: leak, title: numba-raise-value.py}
