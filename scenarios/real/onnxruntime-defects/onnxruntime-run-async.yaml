# A finished run_async leaves its session in a static list that only the main thread empties. While that
# thread is blocked, each such session stays, with its thread pool.
workload: onnxruntime-run-async.py
python: ../../../.envs/field-3.14
env: {ORT_DISABLE_TELEMETRY: 1}
audit: steps
expect: {kind: leak, title: thread}
