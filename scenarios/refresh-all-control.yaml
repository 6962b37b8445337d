# The control of refresh-all: the rewrite to channels-last survives a new shape.
workload: pipeline.py
path: [../build/runtime]
steps: 4
trials: 1
golden: ../fixtures/golden/pipeline
tolerance: {image: {atol: 0.01}}
