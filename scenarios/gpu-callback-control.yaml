# The control of gpu-callback: the deleter takes the GIL.
workload: stream_callback.py
path: [../build/runtime]
requires: [gpu, reference.require_cuda()]
steps: 20
trials: 2
