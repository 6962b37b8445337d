# Unboxing a first-class function leaks references to the helpers that find its address, and to its signature.
workload: numba-function-argument.py
python: ../../../.envs/field-3.14
audit: steps
expect: {kind: leak, title: _get_wrapper_address}
