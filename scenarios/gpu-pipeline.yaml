# On the GPU, with no defect on, two threads get the images that the CPU computes.
workload: pipeline.py
path: [../build/runtime]
requires: [gpu, reference.require_cuda()]
params:
  - {height: 64, width: 64, device: cuda}
  - {height: 96, width: 128, device: cuda}
threads: {inference: 2, churn: 1}
steps: 6
trials: 2
tolerance: {image: {atol: 0.01}}
