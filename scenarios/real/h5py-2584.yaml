# A child that is forked while another thread reads inherits h5py's global lock, taken.
# https://github.com/h5py/h5py/issues/2584
workload: h5py-2584.py
python: ../../.envs/h5py-3.13
provoke: [fork]
trials: 4
expect: {kind: deadlock, culprit: __pyx_f_4h5py_8_objects__acquire_lock}
