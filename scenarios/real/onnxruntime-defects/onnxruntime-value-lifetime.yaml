# Only the Python wrapper of an OrtValue holds the array that it was made from. What is exported from the
# value, by DLPack or by numpy(), points to freed memory once the wrapper is gone.
workload: onnxruntime-value-lifetime.py
python: ../../../.envs/field-3.14
env: {ORT_DISABLE_TELEMETRY: 1}
fill: 255
expect: {kind: mismatch, title: freed}
