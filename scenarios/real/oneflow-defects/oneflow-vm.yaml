# A failed allocation on the virtual machine's worker thread aborts the process, while Python only waits.
workload: oneflow-vm.py
python: ../../../.envs/oneflow-0.9
oom: {allocator: malloc, mode: sweep, min_size: 1MiB, burst: forever, phase: first}
expect: {kind: oom, module: liboneflow}
