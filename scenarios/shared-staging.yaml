# tobytes() copies through one static buffer, without the GIL. The race is a few instructions wide.
workload: download.py
path: [../build/runtime]
schedule: races
env: {REFERENCE_DEFECTS: shared-staging}
expect: {kind: mismatch, culprit: tensor_stage, title: staging}
