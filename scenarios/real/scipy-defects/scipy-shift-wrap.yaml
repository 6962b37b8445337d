# map_coordinate casts the number of periods to an integer, which overflows, and NI_ZoomShift reads at the
# result.
workload: scipy-shift-wrap.py
python: ../../../.envs/field-3.15
steps: 1
trials: 1
expect: {kind: crash, culprit: NI_ZoomShift}
