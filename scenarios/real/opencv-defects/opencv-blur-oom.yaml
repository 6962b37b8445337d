# When NumPy has no room for a result, OpenCV falls back on its own allocator, and leaves MemoryError set.
workload: opencv-blur-oom.py
python: ../../../.envs/field-3.15
oom: {allocator: malloc, mode: sweep, min_size: 4KiB, phase: warm}
expect: {kind: oom, title: SystemError}
