# An input's type is checked and its byte order is not, so a big-endian array is silently read as little-
# endian.
workload: onnxruntime-byte-order.py
python: ../../../.envs/field-3.14
env: {ORT_DISABLE_TELEMETRY: 1}
steps: 1
trials: 1
expect: {kind: mismatch, title: relu}
