# tobytes() copies whole vectors and leaves the rest of its result unwritten.
workload: download.py
path: [../build/runtime]
fill: 255
env: {REFERENCE_DEFECTS: unwritten-tail}
expect: {kind: mismatch, culprit: tensor_copy_vectors}
