# The control of borrowed-self: no count drifts.
workload: parameter.py
path: [../build/runtime]
audit: steps
fail_on: leak
