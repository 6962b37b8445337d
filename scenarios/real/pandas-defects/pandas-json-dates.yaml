# NpyArr_iterNextItem takes a reference to an array of dates for each element, and NpyArr_freeItemValue passes
# over it.
workload: pandas-json-dates.py
python: ../../../.envs/field-3.15
audit: steps
expect: {kind: leak, culprit: ujson_dumps}
