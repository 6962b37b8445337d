# move_median sets MemoryError when it gets no heap, and goes on to use it.
workload: bottleneck-move-median-oom.py
python: ../../../.envs/field-3.15
oom: {allocator: malloc, mode: sweep, min_size: 4KiB, phase: warm}
expect: {kind: oom, culprit: mm_new_nan}
