# Quantizing ignores a failed allocation for its list of pixels, and drops a colour without a word.
# The sizes keep the other defects of this workload out.
workload: pillow-quantize.py
python: ../../../.envs/field-3.15
oom: {allocator: malloc, mode: sweep, min_size: 48, max_size: 80, phase: warm}
expect: {kind: oom, culprit: hash_to_list}
