# move_max does not check the ring in which it keeps its candidates.
workload: bottleneck-move-max-oom.py
python: ../../../.envs/field-3.15
oom: {allocator: malloc, mode: sweep, min_size: 4KiB, phase: warm}
expect: {kind: oom, culprit: move_max_float64}
