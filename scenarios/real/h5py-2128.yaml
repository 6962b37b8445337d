# PyTables waits for HDF5's lock with the GIL, while a callback of h5py's has that lock and waits for the GIL.
# https://github.com/h5py/h5py/issues/2128
workload: h5py-2128.py
python: ../../.envs/h5py-3.13
provoke: [locks]
trials: 4
expect: {kind: deadlock, culprit: H5TS_mutex_lock}
