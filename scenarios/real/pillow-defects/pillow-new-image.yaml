# When an image's memory is refused, ImagingAllocateArray cleans up under the arena's lock by taking it again.
# Only a free-threaded build has that lock.
workload: pillow-new-image.py
python: ../../../.envs/field-3.14t
oom: {allocator: malloc, mode: sweep, min_size: 64KiB, phase: warm}
expect: {kind: oom, culprit: memory_get_block}
