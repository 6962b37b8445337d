# dset_rw reads whole records, and never reclaims the strings of the fields that were not asked for.
workload: h5py-one-field.py
python: ../../../.envs/field-3.14
audit: steps
expect: {kind: leak, title: KiB with every step}
