# sdmn writes 25 + (n - m) / 2 + c coefficients to a block that holds 200, and nothing limits c.
workload: scipy-spheroidal.py
python: ../../../.envs/field-3.15
memory_checks: true
steps: 1
trials: 1
expect: {kind: crash, culprit: sdmn}
