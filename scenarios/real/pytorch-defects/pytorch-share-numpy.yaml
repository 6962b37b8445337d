# share_memory_ frees a storage's old block although numpy() has marked it as fixed. Putting a tensor on a
# multiprocessing queue does the same.
workload: pytorch-share-numpy.py
python: ../../../.envs/torch-2.16
fill: 255
expect: {kind: mismatch, title: freed}
