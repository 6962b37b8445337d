# When one item of a tuple can't be unboxed, the items that were are not released.
workload: numba-tuple-argument.py
python: ../../../.envs/field-3.14
audit: steps
expect: {kind: leak, title: KiB}
