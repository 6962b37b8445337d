# conv_vlen2ndarray takes a reference to the elements' data type for each row, which nothing gives back.
workload: h5py-ragged-records.py
python: ../../../.envs/field-3.14
audit: steps
expect: {kind: leak, title: bytes with every step}
