# PythonStreamReader makes a string for the method's name at each read and seek, and never releases it.
workload: opencv-stream-names.py
python: ../../../.envs/field-3.15
audit: steps
expect: {kind: leak, title: bytes with every step}
