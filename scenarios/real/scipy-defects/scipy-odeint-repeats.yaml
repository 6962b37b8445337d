# odepack_odeint skips repeats of the first time, which are allowed, and leaves their statistics unwritten.
workload: scipy-odeint-repeats.py
python: ../../../.envs/field-3.15
fill: 255
trials: 1
expect: {kind: mismatch, title: unwritten}
