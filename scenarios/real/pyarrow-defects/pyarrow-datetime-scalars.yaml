# TypeInferrer::Visit never releases the data type that it gets for each NumPy scalar. That of a date is a new
# object.
workload: pyarrow-datetime-scalars.py
python: ../../../.envs/field-3.15
audit: steps
expect: {kind: leak, culprit: array}
