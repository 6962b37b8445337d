# dset_rw_vlen_strings makes an HDF5 string type for each read or write, and never closes it.
workload: h5py-numpy-strings.py
python: ../../../.envs/field-3.14
audit: steps
expect: {kind: leak, title: H5T__create}
