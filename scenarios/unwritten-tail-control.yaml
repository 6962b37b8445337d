# The control of unwritten-tail: the output is the same whatever memory held.
workload: download.py
path: [../build/runtime]
fill: 255
