# Quantizing uses a hash table that it could not allocate.
# The sizes keep the other defects of this workload out.
workload: pillow-quantize.py
python: ../../../.envs/field-3.15
oom: {allocator: malloc, mode: sweep, min_size: 81, max_size: 1000, phase: warm}
expect: {kind: oom, culprit: hashtable_new}
