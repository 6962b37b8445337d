# BUFFER_NEW does not check the copy in which a median is sought.
workload: bottleneck-median-oom.py
python: ../../../.envs/field-3.15
oom: {allocator: malloc, mode: sweep, min_size: 4KiB, phase: warm}
expect: {kind: oom, culprit: nanmedian_all_float64}
