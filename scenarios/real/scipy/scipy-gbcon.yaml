# The wrapper of gbcon adds 1 to the caller's pivots for the length of the call, with the GIL released.
workload: scipy-gbcon.py
python: ../../../.envs/field-3.15
schedule: races
trials: 2
expect: {kind: [mismatch, crash]}
