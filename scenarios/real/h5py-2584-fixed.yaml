# The same as h5py-2584.yaml finds nothing in a version without the bug.
workload: h5py-2584.py
python: ../../.envs/h5py-3.15
provoke: [fork]
trials: 4
