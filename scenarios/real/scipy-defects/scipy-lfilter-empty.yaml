# With no samples, RawFilter's loop does not run, so the initial state is never copied to the final one.
workload: scipy-lfilter-empty.py
python: ../../../.envs/field-3.15
fill: 255
trials: 1
expect: {kind: mismatch, title: unwritten}
