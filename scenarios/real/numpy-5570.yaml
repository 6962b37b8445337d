# gentype_alloc uses the memory for a new scalar without checking that it got any.
# https://github.com/numpy/numpy/issues/5570
workload: numpy-5570.py
python: ../../.envs/numpy-1.19
oom: {allocator: python, mode: sweep, min_size: 1}
expect:
  - {kind: oom, culprit: gentype_alloc}
  - {kind: oom, culprit: _dealloc_cached_buffer_info} # a second unchecked allocation in this release
