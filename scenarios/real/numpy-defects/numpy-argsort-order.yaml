# With order, array_argsort swaps the input's dtype for one with the fields rearranged, and puts it back
# afterwards.
workload: numpy-argsort-order.py
python: ../../../.envs/field-3.14t
threads: {inference: 4}
schedule: plain
steps: 300
trials: 3
expect: {kind: [mismatch, crash, exception]}
