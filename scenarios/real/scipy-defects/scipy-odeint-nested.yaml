# An inner odeint clears the thread's callback and does not put the outer one back. The outer stops early, and
# returns rows that it never wrote.
workload: scipy-odeint-nested.py
python: ../../../.envs/field-3.15
fill: 255
trials: 1
expect: {kind: mismatch, title: unwritten}
