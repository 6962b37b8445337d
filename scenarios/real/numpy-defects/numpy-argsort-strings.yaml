# _new_argsortlike copies a strided input's strings into the input's own arena, which never gives space back.
workload: numpy-argsort-strings.py
python: ../../../.envs/field-3.15
audit: steps
expect: {kind: leak, title: names}
