# The second wrong fix of stale-scales refreshes all but data types and memory formats. A convolution
# asks for its untuned workspace again, and the scheduler thread really runs out of memory and aborts.
workload: pipeline.py
path: [../build/runtime]
steps: 4
trials: 1
golden: ../fixtures/golden/pipeline
tolerance: {image: {atol: 0.01}}
env: {REFERENCE_DEFECTS: refresh-most}
expect: {kind: oom}
