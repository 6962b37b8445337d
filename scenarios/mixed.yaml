# With no defect on, inference, churn and OOM threads together find nothing.
workload: pipeline.py
path: [../build/runtime]
threads: {inference: 2, churn: 1, oom: 1}
steps: 6
trials: 3
golden: ../fixtures/golden/pipeline
tolerance: {image: {atol: 0.01}}
