# A DLPack export holds the tensor and not its storage, which is freed when the tensor's data is replaced, as
# Module.to does to each parameter. An array from numpy() survives this.
workload: pytorch-dlpack-storage.py
python: ../../../.envs/torch-2.16
fill: 255
expect: {kind: mismatch, title: freed}
