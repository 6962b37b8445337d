# Correct use of PyTorch on a GPU gives no finding.
workload: torch_step.py
requires: [gpu, torch.cuda.is_available()]
plan: true
tolerance: {'*': {atol: 0.001, rtol: 0.001}}
