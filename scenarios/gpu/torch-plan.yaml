# Correct use of PyTorch on a GPU gives only minor findings, but for the `hosts` part: see docs/gpu.md.
workload: torch_step.py
requires: [gpu, torch.cuda.is_available()]
plan: true
tolerance: {'*': {atol: 0.001, rtol: 0.001}}
