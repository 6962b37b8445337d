# The first wrong fix of stale-scales refreshes every attribute. That undoes the rewrite to
# channels-last, and a convolution's weight fails its shape check.
workload: pipeline.py
path: [../build/runtime]
steps: 4
trials: 1
golden: ../fixtures/golden/pipeline
tolerance: {image: {atol: 0.01}}
env: {REFERENCE_DEFECTS: refresh-all}
expect: {kind: exception}
