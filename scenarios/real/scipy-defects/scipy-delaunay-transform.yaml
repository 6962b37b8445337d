# Threads that first use a triangulation each compute its transform. The later one frees the array that the
# earlier is reading through a bare pointer.
workload: scipy-delaunay-transform.py
python: ../../../.envs/field-3.15
threads: {inference: 4}
schedule: plain
memory_checks: true
steps: 1
trials: 8
expect: {kind: [mismatch, crash]}
