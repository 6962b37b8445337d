# box_enum releases neither the member's value nor the class that it calls with it.
workload: numba-enum-result.py
python: ../../../.envs/field-3.14
audit: steps
expect: {kind: leak, title: Status}
