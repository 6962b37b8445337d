# A graph that is shared between shapes keeps the first shape's height_scale and width_scale. The
# second image is wrong, with no error.
workload: pipeline.py
path: [../build/runtime]
steps: 4
trials: 1
golden: ../fixtures/golden/pipeline
tolerance: {image: {atol: 0.01}}
env: {REFERENCE_DEFECTS: stale-scales}
expect: {kind: mismatch}
