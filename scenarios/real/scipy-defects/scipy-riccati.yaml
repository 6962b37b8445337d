# rctj stops at the order where the values underflow. Its wrapper drops that order, and returns the rest
# unwritten.
workload: scipy-riccati.py
python: ../../../.envs/field-3.15
fill: 255
trials: 1
expect: {kind: mismatch, title: unwritten}
