# An image whose palette could not be allocated is returned without one, and quantizing then uses it.
# The sizes keep the other defects of this workload out.
workload: pillow-quantize.py
python: ../../../.envs/field-3.15
oom: {allocator: malloc, mode: sweep, min_size: 1001, max_size: 2000, phase: warm}
expect: {kind: oom, culprit: ImagingPaletteNew}
