# dset_rw reads whole records, and never reclaims the strings of the fields that were not asked for.
workload: h5py-one-field.py
python: ../../../.envs/field-3.14
audit: steps
expect: {kind: leak, culprit: H5T__vlen_mem_str_write}
