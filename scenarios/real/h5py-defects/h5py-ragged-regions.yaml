# conv_vlen2ndarray does not clear its background buffer, and conv_regref2pyref releases what it finds there
# as objects.
workload: h5py-ragged-regions.py
python: ../../../.envs/field-3.14
fill: 127
expect: {kind: crash, title: conv_regref2pyref}
