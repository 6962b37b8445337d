# One session serves several threads and resolutions.
workload: onnxruntime-session.py
python: ../../.envs/field-3.14
env: {ORT_DISABLE_TELEMETRY: 1}  # or the import starts an uploader
threads: {inference: 3, churn: 1}
steps: 50
trials: 3
