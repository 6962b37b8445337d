# _fir_mirror_symmetric takes the image to be at least as long as the filter, and reads and writes outside a
# shorter one.
workload: scipy-sepfir2d.py
python: ../../../.envs/field-3.15
memory_checks: true
steps: 1
trials: 1
expect: {kind: crash, culprit: _fir_mirror_symmetric}
