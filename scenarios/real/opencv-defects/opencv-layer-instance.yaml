# pycvLayer has no destructor, so the Python object behind a custom layer outlives its network.
workload: opencv-layer-instance.py
python: ../../../.envs/field-3.15
audit: steps
expect: {kind: leak, title: bytes with every step}
