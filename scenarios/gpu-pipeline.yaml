# On the GPU, with no defect on, two threads get the CPU's golden images.
workload: pipeline.py
path: [../build/runtime]
requires: [gpu, reference.require_cuda()]
env: {PIPELINE_DEVICE: cuda}
threads: {inference: 2, churn: 1}
steps: 6
trials: 2
golden: ../fixtures/golden/pipeline
tolerance: {image: {atol: 0.01}}
