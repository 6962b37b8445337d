# Each failed device allocation gives PyTorch's own exception, and the next step is right.
workload: torch_step.py
requires: [gpu, torch.cuda.is_available()]
oom: {allocator: device, mode: sweep, min_size: 1}
tolerance: {'*': {atol: 0.001, rtol: 0.001}}
