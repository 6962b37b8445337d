# dnn_registerLayer keeps the class without a reference, and calls it after it has been freed.
workload: opencv-layer-class.py
python: ../../../.envs/field-3.15
memory_checks: true
trials: 1
steps: 2
expect: {kind: [crash, refcount], module: cv2}
