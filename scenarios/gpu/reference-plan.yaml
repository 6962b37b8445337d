# With no defect on, the reference runtime on a GPU gives no finding.
workload: ../backward.py
path: [../../build/runtime]
requires: [gpu, reference.require_cuda()]
params: {device: cuda}
plan: true
tolerance: {'*': {atol: 0.001, rtol: 0.001}}
