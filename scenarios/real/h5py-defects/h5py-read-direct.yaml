# dset_rw copies new objects over those in the caller's array, without releasing the old ones.
workload: h5py-read-direct.py
python: ../../../.envs/field-3.14
audit: steps
expect: {kind: leak, title: KiB with every step}
