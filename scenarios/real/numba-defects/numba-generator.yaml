# A generator's finaliser releases its arguments and not its local variables, so one that is left early leaks
# its arrays.
workload: numba-generator.py
python: ../../../.envs/field-3.14
audit: steps
expect: {kind: leak, title: generated code}
