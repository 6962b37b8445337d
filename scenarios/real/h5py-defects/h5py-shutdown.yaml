# A daemon thread is stopped at exit with h5py's global lock, for which the main thread then waits for ever.
workload: h5py-shutdown.py
python: ../../../.envs/field-3.14
provoke: [shutdown-during]
trials: 3
timeout: 2s
expect:
  - {kind: [deadlock, hang], culprit: _acquire_lock}
  # In some trials HDF5 is torn down beneath that thread instead.
  - {kind: [deadlock, hang, crash]}
