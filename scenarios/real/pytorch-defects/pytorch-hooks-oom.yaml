# Autograd allocates while it swaps a thread's state. A failure there leaves gradients off for good, or aborts.
workload: ../pytorch-hooks.py
python: ../../../.envs/torch-2.16
oom: {allocator: malloc, mode: sweep, min_size: 100, max_size: 128, phase: warm}
expect: {kind: oom, culprit: setThreadLocalState}
