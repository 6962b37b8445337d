# An input that is a tuple of arrays is refused, and the reference to its first array is never released.
workload: onnxruntime-iterable-input.py
python: ../../../.envs/field-3.14
env: {ORT_DISABLE_TELEMETRY: 1}
audit: steps
expect: {kind: leak, title: onnxruntime_pybind11_state}
