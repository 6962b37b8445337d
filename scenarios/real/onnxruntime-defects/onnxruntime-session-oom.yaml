# A small failed allocation in a session's first run ends in an exception that nothing catches.
workload: ../onnxruntime-session.py
python: ../../../.envs/field-3.14
env: {ORT_DISABLE_TELEMETRY: 1}  # or the import starts an uploader
oom: {allocator: malloc, mode: sweep, min_size: 256, max_size: 320, phase: first}
expect: {kind: oom, module: onnxruntime_pybind11_state}
