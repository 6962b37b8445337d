# frombuffer releases the buffer at once and keeps only its owner, so the owner may free memory that the
# tensor still uses. NumPy's frombuffer makes the resize raise BufferError.
workload: pytorch-frombuffer.py
python: ../../../.envs/torch-2.16
fill: 255
expect: {kind: mismatch, title: freed}
