# A wrapper that f2py generates never drops its output arrays when the call fails, as when a callback raises.
workload: numpy-f2py-callback.py
python: ../../../.envs/field-3.15
audit: steps
expect: leak
