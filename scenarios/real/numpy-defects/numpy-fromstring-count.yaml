# array_from_text trims its result to what it read only where no count is given, so the rest is unwritten.
workload: numpy-fromstring-count.py
python: ../../../.envs/field-3.15
fill: 255
trials: 1
expect: {kind: mismatch, title: unwritten}
