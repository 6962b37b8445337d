# A bare raise takes a second reference to the exception, its type and its traceback, which keeps every frame.
workload: numba-reraise.py
python: ../../../.envs/field-3.14
audit: steps
expect: {kind: leak, culprit: numba_do_raise}
