# BSpline.integrate hands any degree to FITPACK's fpintb, whose arrays on the stack have room for degree 5.
workload: scipy-spline-integral.py
python: ../../../.envs/field-3.15
steps: 1
trials: 1
expect: {kind: crash, culprit: fpintb}
