# One session serves several threads and resolutions.
workload: onnxruntime-session.py
python: ../../.envs/field-3.14
threads: {inference: 3, churn: 1}
steps: 50
trials: 3
