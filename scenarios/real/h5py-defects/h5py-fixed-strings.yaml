# conv_vlen2fixed copies each variable-length string into its fixed-width place, and never frees it.
workload: h5py-fixed-strings.py
python: ../../../.envs/field-3.14
audit: steps
expect: {kind: leak, culprit: H5T__vlen_mem_str_write}
