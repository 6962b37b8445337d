# Delaunay.vertex_to_simplex publishes its table, and then fills it with the GIL released.
workload: scipy-vertex-to-simplex.py
python: ../../../.envs/field-3.15
provoke: [first-calls]
trials: 15
expect: mismatch
