# The control of refresh-most: the tuned workspace survives a new shape.
workload: pipeline.py
path: [../build/runtime]
steps: 4
trials: 1
golden: ../fixtures/golden/pipeline
tolerance: {image: {atol: 0.01}}
