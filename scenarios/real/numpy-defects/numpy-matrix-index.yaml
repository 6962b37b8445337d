# matrix.__getitem__ sets a flag on the matrix while it indexes. If another thread clears it meanwhile, a
# column comes back as a row.
workload: numpy-matrix-index.py
python: ../../../.envs/field-3.14t
threads: {inference: 4}
schedule: plain
steps: 300
trials: 3
expect: mismatch
