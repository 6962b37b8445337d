# Quantizing ignores four failed allocations. The first drops a colour without a word, and the others crash.
workload: pillow-quantize.py
python: ../../../.envs/field-3.15
oom: {allocator: malloc, mode: sweep, phase: warm}
expect:
  - {kind: oom, culprit: hash_to_list}
  - {kind: oom, culprit: hashtable_new}
  - {kind: oom, culprit: ImagingQuantHeapNew}
  - {kind: oom, culprit: ImagingPaletteNew}
