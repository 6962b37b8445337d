# When a block does not fit, HDF5 empties its free lists and tries again. That damages the heap, if a list for
# a new size is among them.
workload: h5py-conversion-oom.py
python: ../../../.envs/field-3.14
oom: {allocator: malloc, mode: sweep, min_size: 512KiB, phase: warm}
expect: {kind: oom, culprit: H5FL__malloc}
