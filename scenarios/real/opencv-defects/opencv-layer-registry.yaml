# dnn_registerLayer waits for the layer factory's lock with the GIL, while another thread has that lock and
# needs the GIL to make a Python layer.
workload: opencv-layer-registry.py
python: ../../../.envs/field-3.15
provoke: [locks]
trials: 4
expect: {kind: deadlock, title: holds the GIL}
