# hash_object_array frees its two tables on only one of the ways in which it can raise.
workload: pandas-hash-error.py
python: ../../../.envs/field-3.15
audit: steps
expect: {kind: leak, title: hash_object_array}
