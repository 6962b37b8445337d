# PropDCID.get_fill_value never frees the string that HDF5 gives it.
workload: h5py-fill-value.py
python: ../../../.envs/field-3.14
audit: steps
expect: {kind: leak, culprit: H5T__vlen_mem_str_write}
