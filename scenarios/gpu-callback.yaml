# A DLPack deleter that a stream's callback runs frees a Python object without the GIL.
workload: stream_callback.py
path: [../build/runtime]
requires: [gpu, reference.require_cuda()]
steps: 20
trials: 2
env: {REFERENCE_DEFECTS: unlocked-deleter}
expect: {kind: gil-violation, culprit: dlpack_delete}
